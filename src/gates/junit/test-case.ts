import * as z from "zod/mini";
import { codeSpan, firstFew, oneLine } from "../../common/text.ts";

export interface TestCase {
  /** Suites, class and name, with " > " between. It need not be unique. */
  name: string;
  result: "passed" | "failed" | "skipped";
  message?: string;
  /** Set when this stands for a whole file, which failed to load or has no tests yet. */
  file?: string;
  /** The file that it is in, where the report says. */
  source?: string;
  /** In a baseline: it was not there when the run began. */
  isAdded?: boolean;
}

const CHANGES_EACH_RUN =
  /[\da-f]{8}(-[\da-f]{4}){3}-[\da-f]{12}|\b0x[\da-f]{6,}|(?<=\w@)[\da-f]{6,8}\b|(?<=(localhost|127\.0\.0\.1):)\d{5}|\d{4}-\d\d-\d\dT[\d:.]+/gi;
const STAND_IN = /^(TestMain|initializationError|classMethod|executionError)$|"(before|after) (all|each)" hook/;

export function hasRun({ result }: TestCase): boolean {
  return result !== "skipped";
}

/** A test's own name, without its suites. */
export function titleOf({ name }: TestCase): string {
  return (name.split(" > ").at(-1) ?? "").trim();
}

/** A key that is the same for one test in two runs. */
export function keyOf({ name }: TestCase): string {
  const parts = name.split(" > ");
  // jest gives the whole name twice, under a suite that is named after whatever comes first in the file.
  return (parts.at(-1) === parts.at(-2) ? (parts.at(-1) ?? "") : name).replace(CHANGES_EACH_RUN, "…");
}

/** The tests that it runs among. */
export function placeOf({ name, source }: TestCase): string {
  const parts = name.split(" > ");
  // vitest puts its file first and its suites in the name.
  if (source || /\.[cm]?[jt]sx?$/.test(parts[0] ?? "")) return source ?? parts[0] ?? "";
  return parts.slice(0, parts.at(-1) === parts.at(-2) ? -2 : -1).join(" > ");
}

/** Whether a case is listed in place of tests that could not run. */
export function isStandIn(test: TestCase): boolean {
  return !!test.file || (test.result === "failed" && STAND_IN.test(titleOf(test)));
}

/**
 * A failure that is followed by the same name was tried again, and the last attempt counts. But tests may also share a
 * name, so as many are kept as `earlier` has.
 */
export function lastAttempts(cases: TestCase[], earlier: TestCase[] = []): TestCase[] {
  const [counts, known] = [countBy(cases, keyOf), countBy(earlier, keyOf)];
  const later = new Map(counts);
  return cases.filter((test) => {
    const key = keyOf(test);
    later.set(key, (later.get(key) ?? 0) - 1);
    const isRetried = test.result === "failed" && !!later.get(key) && (counts.get(key) ?? 0) > (known.get(key) ?? 1);
    if (isRetried) counts.set(key, (counts.get(key) ?? 0) - 1);
    return !isRetried;
  });
}

export function countBy(cases: TestCase[], nameOf: (test: TestCase) => string): Map<string, number> {
  const counts = new Map<string, number>();
  for (const name of cases.map(nameOf)) counts.set(name, (counts.get(name) ?? 0) + 1);
  return counts;
}

export function showTests(cases: TestCase[], most = 3): string {
  const titles = cases.map((test) => codeSpan(oneLine(titleOf(test), 100)));
  return firstFew([...new Set(titles)], most).join(", ");
}

/** As it is stored. */
export const TEST_CASE = z.object({
  name: z.string(),
  result: z.enum(["passed", "failed", "skipped"]),
  file: z.optional(z.string()),
  source: z.optional(z.string()),
  isAdded: z.optional(z.boolean()),
});
