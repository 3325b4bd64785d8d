// Which runs a claim needs, and what they show. A grade starts low, and each step up is shown by a run.

import type { ChangedFunction } from "./functions.ts";
import type { Runs, Trial } from "./runs.ts";
import { readsElsewhere } from "./runs.ts";

export interface Subject {
  check: string;
  /** "absent": it could not run there. Undefined: it was added later. */
  baseline?: "passed" | "failed" | "absent";
  /** The check needs a script that only the change brought, so it has no old judge. */
  isNew: boolean;
  /** The holdout, which the agent can neither edit nor add to. */
  isHidden?: boolean;
}

/** What the change consists of. */
export interface Parts {
  /** Some of the old judge is edited or gone, or there is new set-up. */
  editsJudge: boolean;
  addsTests: boolean;
  /** The change is more than judge. */
  changesProduct: boolean;
  /** Some of that is source code. */
  changesSource: boolean;

  /** A test file that was there before is among those that changed. */
  editsTestFiles: boolean;
  functions: ChangedFunction[];
}

export interface Replayed {
  /** Checks that fail on the new code with the old judge. */
  regressions: Trial[];
  passed: string[];
}

export interface Evidence {
  /** Checks that failed at the baseline, and pass with the old judge. */
  fixed: { check: string; isRepeated: boolean }[];
  /** Checks that failed at the baseline, and now pass on the old code. */
  fixedThemselves: string[];
  /** A check that fails on the old code with the new judge. */
  failsOnOldCode?: Trial;
  noticed?: ChangedFunction;
  /** The tests pass with this function emptied, and notice no other. Then `failsOnOldCode` shows nothing. */
  unnoticed?: ChangedFunction;
}

export async function replay(subjects: Subject[], runs: Runs): Promise<Replayed> {
  const replayed: Replayed = { regressions: [], passed: [] };
  for (const { check } of subjects) {
    const narrowed = await runs.narrowed(check);
    const first = await runs.run("replay", check, narrowed);
    const result = first?.ok === false ? await runs.run("oldTestsOnly", check, narrowed) : first;
    if (result?.ok) replayed.passed.push(check);
    else if (result) replayed.regressions.push(result);
  }
  return replayed;
}

export async function findEvidence(
  subjects: Subject[],
  parts: Parts,
  { regressions }: Replayed,
  runs: Runs,
): Promise<Evidence> {
  const evidence: Evidence = { fixed: [], fixedThemselves: [] };
  const keepsOldTests = ({ check }: Subject) => !regressions.some(({ name }) => name === check);
  for (const subject of subjects.filter((each) => each.baseline === "failed" && keepsOldTests(each))) {
    await repeatFailure(subject, parts, runs, evidence);
  }
  if (evidence.fixed.length || !parts.changesProduct || !(parts.editsJudge || parts.addsTests)) return evidence;

  const visible = subjects.filter(({ isHidden }) => !isHidden);
  for (const subject of visible) {
    const result = await runs.run("newTestsOnOldCode", subject.check, await runs.narrowed(subject.check));
    if (!result || result.ok) continue;
    const inOrder = [subject, ...visible.filter((other) => other !== subject)];
    const checks = inOrder.map((each) => ({
      check: each.check,
      hasOldTests: each.baseline === "passed" && keepsOldTests(each),
    }));
    return { ...evidence, failsOnOldCode: result, ...(await emptyFunctions(checks, parts, runs)) };
  }
  return evidence;
}

/** A cold cache or a server that was down is red too, so the old code must fail again now. */
async function repeatFailure(
  { check, isHidden }: Subject,
  parts: Parts,
  runs: Runs,
  evidence: Evidence,
): Promise<void> {
  // A check that passes only with the new tests was red for want of them, which says nothing of new source.
  const withOldTests =
    parts.addsTests && parts.changesSource && !isHidden ? await runs.run("oldTestsOnly", check) : undefined;
  if (withOldTests?.ok === false) return;
  const control = withOldTests ? "oldTestsOnly" : "unaltered";
  const again = await runs.run("oldCode", check, {}, control);
  if (again?.ok) evidence.fixedThemselves.push(check);
  // With no run, only the baseline speaks, and it speaks of the judge as it was.
  else if (again || isHidden || !parts.editsJudge) evidence.fixed.push({ check, isRepeated: !!again });
}

interface Witness {
  check: string;
  /** The check passes on the new code with none but the old tests. */
  hasOldTests: boolean;
}

/** Any new name fails on the old code. The tests must also notice what it does. */
async function emptyFunctions(
  witnesses: Witness[],
  parts: Parts,
  runs: Runs,
): Promise<Pick<Evidence, "noticed" | "unnoticed">> {
  let unnoticed: ChangedFunction | undefined;
  for (const emptied of parts.functions) {
    const answers: (boolean | undefined)[] = [];
    for (const witness of witnesses) {
      const isNoticed = await (emptied.isNew
        ? newTestsNotice(witness, emptied, parts, runs)
        : runs.fails("emptied", witness.check, { emptied }));
      if (isNoticed) return { noticed: emptied };
      answers.push(isNoticed);
    }
    // A linter that refuses the inserted lines says nothing of the tests, so the witness's own answer decides.
    if (answers[0] === false) unnoticed ??= emptied;
  }
  return { unnoticed };
}

/** Undefined if the failure may be a compiler's or a linter's. */
async function newTestsNotice(
  { check, hasOldTests }: Witness,
  emptied: ChangedFunction,
  parts: Parts,
  runs: Runs,
): Promise<boolean | undefined> {
  const variant = { ...(await runs.narrowed(check)), emptied };
  const result = await runs.run("emptied", check, variant);
  if (!result || result.ok) return result && false;
  const runsOldTests = hasOldTests && (!variant.isNarrow || parts.editsTestFiles);
  const control = await runs.run(runsOldTests ? "emptiedOldTests" : "emptiedInVain", check, variant);
  return control?.ok || undefined;
}

/** Whether some check fails when the changed code is broken. Undefined if one of them cannot be tried. */
export async function readsChange(checks: string[], runs: Runs): Promise<boolean | undefined> {
  const answers: (boolean | undefined)[] = [];
  for (const check of checks) {
    answers.push(await runs.fails("brokenChange", check));
    if (answers.at(-1)) return true;
  }
  return answers.includes(undefined) ? undefined : false;
}

/** A replay that passed counts only if its check reads the copy. */
export async function confirmReplays({ passed }: Replayed, runs: Runs): Promise<void> {
  for (const check of passed.filter((each) => !runs.readers.has(each))) {
    if ((await runs.fails("brokenCode", check)) === false) runs.obstacles.set(check, readsElsewhere(check));
  }
}
