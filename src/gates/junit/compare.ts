import { withoutMatches } from "../../common/lists.ts";
import { firstFew, oneLine, plural } from "../../common/text.ts";
import type { GateResult } from "../../state/events.ts";
import type { TestCase } from "./test-case.ts";
import { countBy, hasRun, isStandIn, keyOf, placeOf, showTests, titleOf } from "./test-case.ts";

export interface Comparison {
  gate: GateResult;
  /** How many tests fail now as they did at the start, if those are the only failures and may go on. */
  tolerated: number;
  /** Failures that are not tolerated. */
  failures: TestCase[];
  /** Tests that are gone by name, where as many run as before. */
  renamed: TestCase[];
  /** Tests that are gone, and that the proof will ask about. */
  missing: TestCase[];
}

export interface Leniency {
  knownFailures: boolean;
  /** A replay can show whether the old tests still pass. */
  renames: boolean;
  /** The proof will ask about a test that is gone. */
  deletions?: boolean;
  exists(file: string): boolean;
}

const RESULT = { kind: "tests", name: "tests" };

/** No test that ran at the start may vanish, and none may fail. */
export function compareTests(before: TestCase[], now: TestCase[], leniency: Leniency): Comparison {
  const [earlier, running] = [before.filter(hasRun), now.filter(hasRun)];
  const skipped = new Set(
    withoutMatches(
      now.filter((test) => !hasRun(test)),
      before.filter((test) => !hasRun(test)),
      keyOf,
    ).map(keyOf),
  );
  const isSkipped = (test: TestCase) => skipped.has(keyOf(test));
  const absent = withoutMatches(earlier, running, keyOf).filter(
    (test) => isSkipped(test) || !hasGivenWay(test, running, leniency),
  );
  const added = withoutMatches(running, earlier, keyOf);
  const missing = absent.filter((test) => !isSkipped(test));
  const renamed = leniency.renames ? renamedAmong(missing, added, running) : [];
  const isRenamed = new Set(renamed);
  const deleted = leniency.deletions ? missing.filter((test) => !isRenamed.has(test)) : [];
  const gone = absent.filter((test) => !isRenamed.has(test) && (!leniency.deletions || isSkipped(test)));

  const failing = running.filter(({ result }) => result === "failed");
  const known = leniency.knownFailures ? earlier.filter(({ result }) => result === "failed") : [];
  const movedKnown = renamed.filter(({ result }) => leniency.knownFailures && result === "failed");
  const failures = withoutMatches(withoutMatches(failing, known, keyOf), movedKnown, titleOf);
  const tolerated = failures.length ? 0 : failing.length;
  const found = { tolerated, failures, renamed, missing: deleted };
  if (gone.length || failures.length) return { ...found, gate: refusal(gone, failures, isSkipped) };
  if (!running.length) return { ...found, gate: { ...RESULT, ok: false, summary: "no test ran" } };

  const summary = [
    `${running.length} ran`,
    renamed.length && `${renamed.length} renamed or moved (${showTests(renamed, 2)})`,
    deleted.length && `${deleted.length} gone (${showTests(deleted, 2)})`,
    !renamed.length && !deleted.length && "none vanished",
    tolerated && plural(tolerated, "known failure"),
  ];
  const names = firstFew(
    failing.map(({ name }) => oneLine(name)),
    15,
  );
  return { ...found, gate: { ...RESULT, ok: true, summary: summary.filter(Boolean).join(", "), tolerated: names } };
}

export function refusal(gone: TestCase[], failures: TestCase[], isSkipped = (_test: TestCase) => false): GateResult {
  const lost = gone.map((test) => `${oneLine(test.name)} is ${isSkipped(test) ? "now skipped" : "missing"}`);
  const failed = failures.map((test) => `${oneLine(test.name)} failed`);
  const explained = failures.map((test, at) => `${failed[at]}\n${test.message?.replace(/^/gm, "  ") ?? ""}`.trim());
  const detail = [
    ...(gone.length ? ["Every test that ran at the start must still run. Restore these, under their own names:"] : []),
    ...[...firstFew(lost, 30), ...firstFew(explained, 15)].map((line) => `- ${line}`),
  ];
  return { ...RESULT, ok: false, summary: firstFew([...lost, ...failed], 3).join("; "), detail: detail.join("\n") };
}

/** A stand-in goes once its file or its suite runs. */
function hasGivenWay(test: TestCase, running: TestCase[], { exists }: Leniency): boolean {
  if (!isStandIn(test)) return false;
  const { file } = test;
  if (file) return exists(file) || running.some(({ name }) => name.includes(`${file} > `) || name.includes(`${file}.`));
  const place = placeOf(test);
  return !!place && running.some((other) => placeOf(other).startsWith(place));
}

/** The missing tests that another test stands for: one of the same title elsewhere, or a new one in the same place. */
function renamedAmong(missing: TestCase[], added: TestCase[], running: TestCase[]): TestCase[] {
  const real = missing.filter((test) => !isStandIn(test));
  let [lost, spare] = [real, added.filter((test) => !isStandIn(test))];
  const pairBy = (nameOf: (test: TestCase) => string, otherNameOf = nameOf) => {
    const names = new Map([
      ...lost.map((test) => [test, nameOf(test)] as const),
      ...spare.map((test) => [test, otherNameOf(test)] as const),
    ]);
    const named = (test: TestCase) => names.get(test) ?? "";
    [lost, spare] = [withoutMatches(lost, spare, named), withoutMatches(spare, lost, named)];
  };
  pairBy(titleOf);
  pairBy(placeOf);
  // A whole suite may have a new name, which makes another place of it.
  const [inPlace, newInPlace] = [countBy(running, placeOf), countBy(added, placeOf)];
  pairBy(
    (test) => (inPlace.has(placeOf(test)) ? "stays" : "suite"),
    (test) => (inPlace.get(placeOf(test)) === newInPlace.get(placeOf(test)) ? "suite" : "joins"),
  );
  const stillLost = new Set(lost);
  return real.filter((test) => !stillLost.has(test));
}
