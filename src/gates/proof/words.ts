import { posix } from "node:path";
import { withoutMatches } from "../../common/lists.ts";
import { firstFew, oneLine } from "../../common/text.ts";
import type { Doubt } from "../../state/proof.ts";
import type { Overlay } from "../../workspace/copies/project-copy.ts";
import type { SortedChange, SortedFile } from "../judge/sort.ts";
import type { TestCase } from "../junit/test-case.ts";
import { isStandIn, keyOf, showTests } from "../junit/test-case.ts";
import type { ReportWatch } from "../junit/watch.ts";
import type { Shown, Trial } from "./trials.ts";
import { showCheck } from "./trials.ts";

// What the runs in the copy show, as doubts and evidence.

export function doubtsFromReplay(
  { regressions, unreplayed }: Shown,
  { files }: SortedChange,
  replay: Overlay,
): Doubt[] {
  const edited = files.filter(({ path }) => replay.has(path));
  const [regression] = regressions;
  if (regression) {
    // Where the output names some of the tests, the others are not to blame.
    const output = regressions.map(({ detail }) => detail).join("\n");
    const named = edited.filter(({ path, role }) => role === "test" && output.includes(posix.basename(path)));
    const blamed = named.length ? edited.filter((file) => file.role !== "test" || named.includes(file)) : edited;
    const checks = regressions.map(({ name }) => showCheck(name)).join(" and ");
    const failures = regressions.flatMap((each) => each.failures ?? []);
    const tests = failures.length ? `: ${showTests(failures, 5)}` : "";
    const text = (file: SortedFile) =>
      `${checks} fails on the new code ${file.before ? "with this file as it was" : "without this new file"}${tests}`;
    return blamed.map((file) => ({ kind: "replay", file: file.path, text: text(file) }));
  }
  const text = "this decides whether a check passes, and the check could not be run with it as it was";
  return unreplayed.length ? edited.map(({ path }) => ({ kind: "unreplayed", file: path, text })) : [];
}

export function failingOldTests({ regressions, unreplayed }: Shown): string[] | undefined {
  const isKnown = ({ isWhole, failures = [] }: Trial) => isWhole && !failures.some(isStandIn);
  if (unreplayed.length || !regressions.every(isKnown)) return undefined;
  return regressions.flatMap(({ failures = [] }) => failures.map(keyOf));
}

export function evidenceFrom(
  { mended, failsOnOldCode }: Shown,
  { files }: SortedChange,
  reports?: ReportWatch,
): string[] {
  const passing = reports?.cases?.filter(({ result }) => result === "passed") ?? [];
  const keys = new Set(passing.map(keyOf));
  const turnedGreen = (failures: TestCase[] = []) => {
    const tests = failures.filter((test) => test.result === "failed" && keys.has(keyOf(test)));
    return tests.length
      ? `${showTests(tests)} failed before and ${tests.length > 1 ? "pass" : "passes"} now`
      : undefined;
  };
  const evidence = mended.map((check) => {
    const named = reports?.wrote(check) ? turnedGreen(reports.earlier) : undefined;
    return named ?? `${showCheck(check)} failed before the change, and passes with the old tests`;
  });
  if (!failsOnOldCode) return evidence;

  const tests = files.filter(({ role, after }) => role !== "code" && after).map(({ path }) => path);
  // A file that cannot load on the old code fails as a whole, and its new tests with it.
  const added = withoutMatches(passing, reports?.earlier ?? [], keyOf);
  const named = added.length ? showTests(added) : oneLine(firstFew(tests, 3).join(", "));
  const general = `with the new tests${named && ` (${named})`}, ${showCheck(failsOnOldCode.name)} fails on the old code and passes on the new`;
  return [...evidence, turnedGreen(failsOnOldCode.failures) ?? general];
}
