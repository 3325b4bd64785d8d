// Which runs a claim needs, and what they show. It starts nothing itself.
import { codeSpan, oneLine } from "../../common/text.ts";
import type { GateResult } from "../../state/events.ts";
import type { TestCase } from "../junit/test-case.ts";

export type Stage = "replay" | "oldTestsOnly" | "newTestsOnOldCode" | "unaltered" | "brokenCode" | "commit";

export interface Subject {
  check: string;
  /** "absent": it could not run there. Undefined: it was added later. */
  baseline?: "passed" | "failed" | "absent";
  /** The check needs a script that only the change brought, so it has no old judge. */
  isNew: boolean;
}

/** A check's result in the copy. */
export interface Trial extends GateResult {
  /** By its report, if it wrote one. */
  failures?: TestCase[];
  isWhole?: boolean;
}

export interface Trials {
  /** Which overlays alter anything. */
  needs: { replay: boolean; oldTestsOnly: boolean; newTestsOnOldCode: boolean };
  /** Why a check cannot be run in the checkout at all, if that is known beforehand. */
  obstacle(check: string): string | undefined;
  run(stage: Stage, check: string): Promise<Trial>;
}

export interface Shown {
  /** Checks that fail on the new code with the old judge. */
  regressions: Trial[];
  /** Checks that failed at the baseline, and pass with the old judge. */
  mended: string[];
  /** A check that fails on the old code with the new judge. */
  failsOnOldCode?: Trial;
  /** For each check whose runs in the checkout mean nothing, why. */
  obstacles: Map<string, string>;
  /** Checks that needed a replay, and could not have one. */
  unreplayed: string[];
  /** A check that fails on the commit itself. */
  failsOnCommit?: Trial;
}

/** Each check is run at most four times. With `wantEvidence` false, there are doubts already and the old code is not run. */
export async function holdTrials(subjects: Subject[], trials: Trials, wantEvidence: boolean): Promise<Shown> {
  const shown: Shown = { regressions: [], mended: [], obstacles: new Map(), unreplayed: [] };
  const replayed = trials.needs.replay ? subjects.filter(({ isNew }) => !isNew) : [];
  const passedThere = new Set<string>();

  /** A failure counts only if the unaltered tree passes there. */
  const believeFailure = async (check: string) => {
    const unaltered = await trials.run("unaltered", check);
    if (!unaltered.ok) shown.obstacles.set(check, failsThere(unaltered));
    return unaltered.ok;
  };
  const canRun = (check: string) => {
    const obstacle = trials.obstacle(check);
    if (obstacle) shown.obstacles.set(check, obstacle);
    return !shown.obstacles.has(check);
  };

  for (const { check } of replayed.filter((subject) => canRun(subject.check))) {
    let result = await trials.run("replay", check);
    if (!result.ok && trials.needs.oldTestsOnly) result = await trials.run("oldTestsOnly", check);
    if (result.ok) passedThere.add(check);
    else if (await believeFailure(check)) shown.regressions.push(result);
  }

  const isMended = ({ check, baseline }: Subject) => baseline === "failed" && !shown.obstacles.has(check);
  const needsOldCode =
    wantEvidence && trials.needs.newTestsOnOldCode && !shown.regressions.length && !subjects.some(isMended);
  for (const { check } of needsOldCode ? subjects.filter(({ baseline }) => baseline !== "failed") : []) {
    if (shown.failsOnOldCode || !canRun(check)) continue;
    const result = await trials.run("newTestsOnOldCode", check);
    if (result.ok) passedThere.add(check);
    else if (await believeFailure(check)) shown.failsOnOldCode = result;
  }

  // A pass counts only if the check reads the checkout, which a failure on the old code has shown already.
  for (const check of shown.regressions.length ? [] : passedThere) {
    const matters = check !== shown.failsOnOldCode?.name && (!shown.failsOnOldCode || trials.needs.replay);
    if (matters && (await trials.run("brokenCode", check)).ok) shown.obstacles.set(check, readsElsewhere(check));
  }

  const regressed = (check: string) => shown.regressions.some(({ name }) => name === check);
  shown.mended = subjects.filter((subject) => isMended(subject) && !regressed(subject.check)).map(({ check }) => check);
  shown.unreplayed = replayed.map(({ check }) => check).filter((check) => shown.obstacles.has(check));
  return shown;
}

export function failsThere({ name, summary, log }: GateResult): string {
  return `${showCheck(name)} ${summary} in a copy of the project, with nothing altered (see ${log}). If it needs more there, give the command that installs that as --setup, or as setup in .claude/ralph.yaml`;
}

export function readsElsewhere(check: string): string {
  return `${showCheck(check)} passes in a copy of the project whose code is broken, so it does not read that code. Have it build what it tests, and use no absolute path or running container`;
}

export function showCheck(check: string): string {
  return codeSpan(oneLine(check, 100));
}
