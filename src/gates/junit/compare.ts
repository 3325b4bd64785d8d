import { firstFew, oneLine, plural } from "../../common/text.ts";
import type { GateResult } from "../../rules/events.ts";
import type { TestCase } from "./read.ts";

export interface Comparison {
  gate: GateResult;
  /** How many tests fail now as they did at the start, if those are the only failures and may go on. */
  tolerated: number;
}

/** No test that ran at the start may vanish, and none may fail. `exists` tells whether a file is there. */
export function compareTests(
  before: TestCase[],
  now: TestCase[],
  knownFailures: boolean,
  exists: (file: string) => boolean,
): Comparison {
  const ran = (cases: TestCase[]) => cases.filter((test) => test.result !== "skipped");
  const running = new Set(numbered(ran(now)).keys());
  const skipped = new Set(now.filter((test) => test.result === "skipped").map((test) => test.name));
  // A file that failed to load is listed as one test, which gives way to its real tests.
  const loadsNow = (file: string) =>
    exists(file) || ran(now).some((test) => test.name.includes(`${file} > `) || test.name.includes(`${file}.`));
  const earlier = numbered(ran(before));
  const gone = [...earlier]
    .filter(([key, test]) => !running.has(key) && !(test.file && !skipped.has(test.name) && loadsNow(test.file)))
    .map(([, test]) => `${oneLine(test.name)} is ${skipped.has(test.name) ? "now skipped" : "missing"}`);

  const failing = [...numbered(ran(now))].filter(([, test]) => test.result === "failed");
  const fresh = failing
    .filter(([key]) => !knownFailures || earlier.get(key)?.result !== "failed")
    .map(([, test]) => test);
  const tolerated = fresh.length ? 0 : failing.length;
  if (!gone.length && !fresh.length) {
    const summary = `${running.size} ran, none vanished${tolerated ? `, ${plural(tolerated, "known failure")}` : ""}`;
    const names = firstFew(
      failing.map(([, test]) => oneLine(test.name)),
      15,
    );
    return { gate: { kind: "tests", name: "tests", ok: true, summary, tolerated: names }, tolerated };
  }
  const failures = fresh.map((test) => `${oneLine(test.name)} failed`);
  const detail = [
    ...(gone.length ? ["Every test that ran at the start must still run, under the same name. Restore these:"] : []),
    ...firstFew(gone, 30).map((line) => `- ${line}`),
    ...firstFew(
      fresh.map((test, at) => `${failures[at]}\n${test.message?.replace(/^/gm, "  ") ?? ""}`.trim()),
      15,
    ).map((line) => `- ${line}`),
  ].join("\n");
  const summary = firstFew([...gone, ...failures], 3).join("; ");
  return { gate: { kind: "tests", name: "tests", ok: false, summary, detail }, tolerated };
}

/** Tests that share a name are told apart by their order. */
function numbered(cases: TestCase[]): Map<string, TestCase> {
  const counts = new Map<string, number>();
  return new Map(
    cases.map((test) => {
      counts.set(test.name, (counts.get(test.name) ?? 0) + 1);
      return [`${counts.get(test.name)} ${test.name}`, test];
    }),
  );
}
