// A reviewer's word that a test shows something is held against the tests.

import { join } from "node:path";
import { globSync } from "tinyglobby";
import { essence, oneLine } from "../../common/text.ts";
import { visibleFiles } from "../../git/status.ts";
import { testsIn } from "../../project/declared-tests.ts";
import { isFixture, isSource, roleByName } from "../../project/judge-files.ts";
import { SKIPPED } from "../../project/markers.ts";
import type { Criterion } from "../../state/review.ts";
import type { Checkout } from "../../store/checkout.ts";
import type { Round } from "../gate.ts";
import { inclusions, matcherFor } from "../globs.ts";
import { readOnDisk } from "../judge/change.ts";
import type { TestCase } from "../junit/test-case.ts";
import { isStandIn, keyOf, titleOf } from "../junit/test-case.ts";
import type { Finding } from "./answer.ts";

const FILE = /\S+\.([cm]?[jt]sx?|py|go|rs|rb|java|kt|cs|php|swift|exs|c|cc|cpp)(:\d+)?(?![\w.])/g;
const SEPARATORS = /\s[>›»]\s|::|:\s|#|(?<=\w)\.(?=\w)/g;
/** What a runner puts a test's parameters in place of. */
const PLACEHOLDER = /%\w|\$\{?[\w.]+\}?/;

export interface KnownTests {
  checks: string[];
  /** In the judge's files, each with its file's path and text. */
  declared: { title: string; around: string }[];
  /** With a report, only a test that passed counts. */
  report?: { passed: TestCase[]; failedOnOldCode(test: TestCase): boolean | undefined };
}

export async function knownTests(checkout: Checkout, round: Round): Promise<KnownTests> {
  const { checks, reports, failedOnOldCode } = round;
  if (!reports?.cases) return { checks, declared: checks.length ? await declaredTests(checkout) : [] };
  const earlier = new Map(reports.earlier?.map((test) => [keyOf(test), test.result]));
  const failed = new Set(failedOnOldCode?.map(keyOf));
  const onOldCode = (test: TestCase) => {
    const result = earlier.get(keyOf(test));
    if (failed.has(keyOf(test)) || result === "failed") return true;
    // A file that cannot load fails with all its new tests.
    return result === "passed" ? false : failedOnOldCode?.some(isStandIn);
  };
  return {
    checks,
    declared: [],
    report: { passed: reports.cases.filter(({ result }) => result === "passed"), failedOnOldCode: onOldCode },
  };
}

export function checkNames({ text, status, names }: Finding, known: KnownTests): Criterion {
  if (status !== "met") return { text, status };
  const found = names.flatMap((name) => find(name.replace(/^`|`$/g, "").trim(), known) ?? []);
  const best = found.find(({ failedOnOldCode }) => failedOnOldCode) ?? found[0];
  return { text, status, ...(best ?? { unknownName: names[0] && oneLine(names[0]) }) };
}

function find(
  name: string,
  { checks, declared, report }: KnownTests,
): Pick<Criterion, "shownBy" | "failedOnOldCode"> | undefined {
  if (checks.includes(name)) return { shownBy: oneLine(name) };
  const fits = matcherOf(name);
  const test = report?.passed.find((each) =>
    [titleOf(each), titleOf(each).split(SEPARATORS).at(-1) ?? ""].some((title) => fits(title, each.name)),
  );
  const title = test ? titleOf(test) : declared.find((each) => fits(each.title, each.around))?.title;
  return title ? { shownBy: oneLine(title), failedOnOldCode: test && report?.failedOnOldCode(test) } : undefined;
}

/** A name may come after its file and its suites, which must be the test's own; and a title may have parameters. */
function matcherOf(name: string): (title: string, around: string) => boolean {
  const readings = [name, name.replace(/ \([^()]*\)$/, "")].flatMap((whole) =>
    [0, ...[...whole.matchAll(SEPARATORS)].map(({ index }) => index)].map((at) => ({
      // Not every report names the file.
      suites: whole.slice(0, at).replace(FILE, "").split(SEPARATORS).map(essence),
      parts: whole.slice(at).split(PLACEHOLDER).map(essence),
    })),
  );
  const patterns = readings
    .filter(({ parts }) => parts.join(""))
    .map(({ suites, parts }) => ({ suites, pattern: new RegExp(`^${parts.join(".*")}$`) }));
  return (title, around) => {
    const titles = [title, title.replace(/\[.*\]$/, "")].map(essence);
    const fitting = patterns.filter(({ pattern }) => titles.some((each) => pattern.test(each)));
    return fitting.some(({ suites }) => suites.every((suite) => essence(around).includes(suite)));
  };
}

/** A script of plain assertions declares none, and is a test by its own name. */
async function declaredTests({ repo, dir, settings }: Checkout): Promise<KnownTests["declared"]> {
  const paths = repo
    ? await visibleFiles({ ...repo, top: dir })
    : globSync("**", { cwd: dir, ignore: ["**/node_modules"] });
  const isNamed = matcherFor(dir, inclusions(settings.judge_files ?? []));
  const isTestFile = (path: string) => isNamed(path) || (roleByName(path) === "test" && !isFixture(path));
  return paths
    .filter((path) => isSource(path) && (isTestFile(path) || path.endsWith(".rs")))
    .flatMap((path) => {
      const text = readOnDisk(join(dir, path)) ?? "";
      const [tests, around] = [testsIn(path, text), `${path}\n${text}`];
      if (!tests.length) return isTestFile(path) ? { title: path, around } : [];
      return tests.filter(({ head }) => !SKIPPED.test(head)).map(({ name }) => ({ title: name, around }));
    });
}
