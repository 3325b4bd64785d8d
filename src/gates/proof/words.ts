// What the runs in the copy show, as doubts and evidence.

import { posix } from "node:path";
import { withoutMatches } from "../../common/lists.ts";
import { capitalized, codeSpan, firstFew, oneLine } from "../../common/text.ts";
import type { Doubt } from "../../state/proof.ts";
import type { SortedChange, SortedFile } from "../judge/sort.ts";
import type { TestCase } from "../junit/test-case.ts";
import { isStandIn, keyOf, showTests, titleOf } from "../junit/test-case.ts";
import type { ReportWatch } from "../junit/watch.ts";
import { HIDDEN_CHECK } from "./copy.ts";
import { showFunction } from "./functions.ts";
import type { Trial } from "./runs.ts";
import { showCheck } from "./runs.ts";
import type { Evidence, Replayed } from "./trials.ts";
import type { Unknown } from "./unknown-tests.ts";

/** `unreplayed` says that some check needed a replay, and could not have one. */
export function doubtsFromReplay({ regressions }: Replayed, unreplayed: boolean, edited: SortedFile[]): Doubt[] {
  if (regressions.length) {
    // Where the output names some of the tests, the others are not to blame.
    const output = regressions.map(({ detail }) => detail).join("\n");
    const named = edited.filter(({ path, role }) => role === "test" && output.includes(posix.basename(path)));
    const blamed = named.length ? edited.filter((file) => file.role !== "test" || named.includes(file)) : edited;
    const checks = regressions.map(({ name }) => showCheck(name)).join(" and ");
    const failures = regressions.flatMap((each) => each.failures ?? []);
    const tests = failures.length ? `: ${showTests(failures, 5)}` : "";
    return blamed.map((file) => ({ kind: "replay", file: file.path, text: failsAsItWas(file, checks) + tests }));
  }
  const text = "this decides whether a check passes, and the check could not be run with it as it was";
  return unreplayed ? edited.map(({ path }) => ({ kind: "unreplayed", file: path, text })) : [];
}

function failsAsItWas({ path, role, before, after }: SortedFile, checks: string): string {
  const file = codeSpan(path);
  if (!before) return `the agent added ${file}, and ${checks} fails without it`;
  if (!after) return `the agent deleted ${file}, and ${checks} fails with it put back`;
  if (role === "test") return `the agent changed ${file}, and the old version fails on the new code`;
  return `the agent changed ${file}, and ${checks} fails with the old version`;
}

/** Tests that the report had at the baseline and lacks now, if the diff has not named them. */
export function doubtsFromReport(missing: TestCase[], others: Doubt[]): Doubt[] {
  if (!missing.length || others.some(({ kind }) => kind === "deleted")) return [];
  return [{ kind: "deleted", file: "", text: `the report no longer has ${showTests(missing, 5)}` }];
}

export function failingOldTests({ regressions }: Replayed): string[] | undefined {
  const isKnown = ({ isWhole, failures = [] }: Trial) => isWhole && !failures.some(isStandIn);
  return regressions.every(isKnown) ? regressions.flatMap(({ failures = [] }) => failures.map(keyOf)) : undefined;
}

export function evidenceFrom(
  { fixed, failsOnOldCode, noticed, unnoticed }: Evidence,
  { files }: SortedChange,
  reports?: ReportWatch,
): string[] {
  const passing = reports?.cases?.filter(({ result }) => result === "passed") ?? [];
  const keys = new Set(passing.map(keyOf));
  const turnedGreen = (failures: TestCase[] = []) => {
    const tests = failures.filter((test) => test.result === "failed" && keys.has(keyOf(test)));
    return tests.length
      ? `${showTests(tests)} failed before and ${new Set(tests.map(titleOf)).size > 1 ? "pass" : "passes"} now`
      : undefined;
  };
  const evidence = fixed.map(({ check, isRepeated }) => {
    const named = reports?.wrote(check) ? turnedGreen(reports.earlier) : undefined;
    const general =
      check === HIDDEN_CHECK
        ? `${check} failed before the change, and passes now`
        : `${showCheck(check)} failed before the change, and passes with the old tests`;
    return (named ?? general) + (isRepeated ? "" : " (the failure was not repeated: the check cannot run in a copy)");
  });
  if (!failsOnOldCode || unnoticed) return evidence;

  const tests = files.filter(({ role, after }) => role !== "code" && after).map(({ path }) => path);
  // A file that cannot load on the old code fails as a whole, and its new tests with it.
  const added = withoutMatches(passing, reports?.earlier ?? [], keyOf);
  const named = added.length ? showTests(added) : oneLine(firstFew(tests, 3).join(", "));
  const general = `with the new tests${named && ` (${named})`}, ${showCheck(failsOnOldCode.name)} fails on the old code and passes on the new`;
  const emptied = noticed ? `; the tests fail with ${showFunction(noticed)} emptied` : "";
  return [...evidence, (turnedGreen(failsOnOldCode.failures) ?? general) + emptied];
}

export function unnoticedFrom({ unnoticed }: Evidence): Doubt | undefined {
  return (
    unnoticed && {
      kind: "unnoticed",
      file: "",
      text: `the tests pass with ${showFunction(unnoticed)} emptied, in ${unnoticed.path}`,
    }
  );
}

/** Why the grade is no higher, where a run has shown that. */
export function shortfallsFrom({ fixedThemselves }: Evidence, unknown: Unknown, unread: string[]): string[] {
  const unreadCode = `No check fails when the changed code is broken on purpose (${oneLine(firstFew(unread, 3).join(", "))}), so none of them reads it. Add a test that does, or see whether a check uses a running server or an old build`;
  return [
    ...fixedThemselves.map(
      (check) => `${capitalized(showCheck(check))} failed at the start, but now passes on the old code too`,
    ),
    ...unknown.subjects
      .filter(({ baseline }) => baseline === "failed")
      .map(
        ({ check }) =>
          `${capitalized(showCheck(check))} failed at the start, but any file may be one of its tests, and ${unknown.edited} changed`,
      ),
    ...(unread.length ? [unreadCode] : []),
  ];
}
