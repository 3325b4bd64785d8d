// Which of a run's work has been rolled back. Iterations keep their numbers, so a later one may build on an early one.

import type { EventOf } from "./events.ts";

const ROLLBACKS_KEPT = 100;

export interface Rollback {
  /** The iteration that it went back to, and the latest that had begun. */
  to: number;
  from: number;
  reopened: string[];
}

/** Where something was done. Only a story in a worktree has a lane. */
export interface Origin {
  iteration: number;
  story?: string;
  lane?: string;
}

export function withRollback(
  { rollbacks = [], iteration }: { rollbacks?: Rollback[]; iteration: number },
  { iteration: to, reopened = [] }: EventOf<"rolled-back">,
): Rollback[] {
  return [...rollbacks, { to, from: iteration, reopened }].slice(-ROLLBACKS_KEPT);
}

export function isRolledBack(rollbacks: Rollback[] | undefined, { iteration, story, lane }: Origin): boolean {
  const since = (rollbacks ?? []).filter(({ from }) => from >= iteration);
  // Stories that run side by side go whole, in the order that they landed.
  if (lane) return since.some(({ reopened }) => reopened.includes(story ?? ""));
  let newestKept = Number.POSITIVE_INFINITY;
  for (const { to, from } of since.toReversed()) {
    // A rollback to work that an earlier one took away brings that work back.
    if (from < newestKept) newestKept = to;
  }
  return iteration > newestKept;
}
