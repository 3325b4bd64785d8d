import type { GitPath } from "../git/paths.ts";
import { scoreCommand } from "../options/table.ts";
import type { Event, EventOf } from "./events.ts";
import type { LatestResult } from "./results.ts";
import { latestFrom } from "./results.ts";
import type { Run } from "./run.ts";
import { isRolledBack, withRollback } from "./undone.ts";

const ATTEMPTS_KEPT = 12;
const STEPS_KEPT = 500;

export type Attempt = EventOf<"attempt"> & { isRolledBack?: boolean };

/** How the start read, which later readings are held to. */
export interface ScoreTerms {
  unit: string;
  code: number | null;
}

/** The best files so far, and the commit under them. */
export interface BestFiles {
  tree: string;
  head: string;
  branch?: string;
}

export interface Climb extends ScoreTerms {
  command: string;
  start: number;
  bestScore: number;
  best: BestFiles;
  /** The iteration that reached it. */
  iteration: number;
  /** How the gates did there. */
  gates: LatestResult[];
  /** The gates that were in force when it was measured. Absent once the files have changed under it. */
  measuredUnder?: string;
  isNoisy?: boolean;
  /** The latest turn has been neither kept nor undone. */
  isUnscored?: boolean;
  /** The climb has just begun or resumed, so no turn has shown whether it is at its end. */
  mayBeAtEnd?: boolean;
  kept: number;
  /** The attempts that were kept, with those that have been rolled back since. */
  steps: { iteration: number; score: number }[];
  /** Iterations in a row with no gain. */
  iterationsWithoutGain: number;
  attempts: Attempt[];
  /** The files are being changed, and must end as this tree. With `isUndo`, the commits go back too. */
  pendingRestore?: { tree: string; isUndo?: boolean };
  /** The identities of commits that the user made while it was stopped. */
  usersCommits?: string[];
  /** Tracked files that measuring writes. */
  rewrites?: GitPath[];
  /** The first few things that changed in an attempt, and that no undo could take back. */
  notUndone?: string[];
}

export function climbAfter(run: Run, event: Event): Climb | undefined {
  const { climb, gates, settings } = run;
  if (event.type === "measured") {
    const { command, score, unit, code, summit, under, isNoisy } = event;
    const begun = {
      command,
      unit,
      code,
      start: score,
      iteration: 0,
      kept: 0,
      steps: [],
      iterationsWithoutGain: 0,
      attempts: [],
      mayBeAtEnd: true,
    };
    const earlier = climb?.command === command ? climb : undefined;
    const measured = { bestScore: score, best: summit, gates, measuredUnder: under, rewrites: event.rewrites };
    return { ...(earlier ?? begun), ...measured, isNoisy: isNoisy || earlier?.isNoisy };
  }
  if (!climb || !scoreCommand(settings)) return undefined;
  switch (event.type) {
    case "iteration-started":
      return { ...climb, mayBeAtEnd: false };
    case "replied":
      return { ...climb, isUnscored: true };
    case "attempt":
      return afterAttempt({ ...climb, isUnscored: false }, event, gates);
    case "summit-moved":
      return {
        ...climb,
        best: event.summit,
        pendingRestore: event.owed,
        usersCommits: [...(climb.usersCommits ?? []), ...event.commits].slice(-1000),
        measuredUnder: event.summit.tree === climb.best.tree ? climb.measuredUnder : undefined,
      };
    case "not-undone": {
      const notUndone = [...new Set([...(climb.notUndone ?? []), ...event.files])].slice(0, ATTEMPTS_KEPT);
      return { ...climb, notUndone, measuredUnder: undefined };
    }
    case "restoring":
      return { ...climb, pendingRestore: { tree: event.tree, isUndo: event.isUndo } };
    case "restored":
      return {
        ...climb,
        pendingRestore: undefined,
        isUnscored: climb.isUnscored && !event.head,
        best: event.head ? { ...climb.best, head: event.head, tree: event.tree } : climb.best,
      };
    case "gate":
      return isLastGate(event) ? { ...climb, gates: [...climb.gates, latestFrom(event, "", climb.iteration)] } : climb;
    case "rolled-back":
      return {
        ...climb,
        ...whatStands(climb, run, event),
        best: { ...climb.best, tree: event.tree ?? climb.best.tree },
        measuredUnder: undefined,
        gates: [],
        pendingRestore: undefined,
        isUnscored: false,
      };
    case "escalated":
      return { ...climb, iterationsWithoutGain: 0 };
    case "resumed":
      return {
        ...climb,
        iterationsWithoutGain: 0,
        mayBeAtEnd: !event.followUp,
        gates: climb.gates.filter((result) => !isLastGate(result)),
        // The user may have put back what no undo could, and no snapshot would show that.
        measuredUnder: climb.notUndone ? undefined : climb.measuredUnder,
        notUndone: undefined,
      };
    default:
      return climb;
  }
}

function afterAttempt(climb: Climb, attempt: EventOf<"attempt">, gates: LatestResult[]): Climb {
  const { summit, score = climb.bestScore, iteration, isGain, isNoisy } = attempt;
  const counted = {
    ...climb,
    attempts: [...climb.attempts, attempt].slice(-ATTEMPTS_KEPT),
    iterationsWithoutGain: isGain ? 0 : climb.iterationsWithoutGain + 1,
    isNoisy: climb.isNoisy || isNoisy,
  };
  if (!summit)
    return { ...counted, pendingRestore: attempt.isUndone ? { tree: climb.best.tree, isUndo: true } : undefined };
  const current = gates.filter((result) => !isLastGate(result));
  return {
    ...counted,
    bestScore: score,
    best: summit,
    iteration,
    gates: current,
    kept: climb.kept + 1,
    steps: [...climb.steps, { iteration, score }].slice(-STEPS_KEPT),
    pendingRestore: undefined,
  };
}

function whatStands(climb: Climb, run: Run, event: EventOf<"rolled-back">): Partial<Climb> {
  const rollbacks = withRollback(run, event);
  const before = climb.steps.filter((step) => !isRolledBack(run.rollbacks, step));
  const after = climb.steps.filter((step) => !isRolledBack(rollbacks, step));
  const { iteration, score } = after.at(-1) ?? { iteration: 0, score: climb.start };
  // The checkpoint of an attempt has its files, even if they were not kept.
  const own = climb.attempts.find((attempt) => attempt.iteration === event.iteration);
  return {
    iteration,
    bestScore: own?.score ?? score,
    kept: event.iteration ? climb.kept - before.length + after.length : 0,
    attempts: climb.attempts.map((attempt) => ({ ...attempt, isRolledBack: isRolledBack(rollbacks, attempt) })),
  };
}

/** The reviewer and the commit have their say only when a climb ends. */
export function isLastGate({ kind }: { kind: string }): boolean {
  return kind === "review" || kind === "commit";
}

export function isKept(attempt?: Attempt): boolean {
  return !!attempt?.summit && !attempt.isRolledBack;
}
