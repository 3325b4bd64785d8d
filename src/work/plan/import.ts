import { existsSync, readFileSync } from "node:fs";
import { orUndefined } from "../../common/errors.ts";
import { pathFrom, pathIn, readIfThere, writeAtomic, writeWithin } from "../../common/files.ts";
import { writePlan } from "../../plans/file.ts";
import { withFlags } from "../../plans/marks.ts";
import type { Ending } from "../../state/events.ts";
import type { Checkout } from "../../store/checkout.ts";
import type { Loop } from "../../store/loop.ts";
import { planPath, progressBeside, progressPath } from "../../store/plan-files.ts";
import { acceptedPlan, auditPlan, pauseFor, planAt } from "./accepted.ts";

/**
 * Under --worktree the plan is read from the main checkout, committed or not: at the start, and whenever it changes
 * there. Only the worktree's copy is written, and stories that have passed on the branch keep their flags.
 */
export function importPlan(loop: Loop): void {
  const { worktree, plan: progress } = loop.run;
  const [source, copy] = [pathIn(loop.home, loop.settings.prd ?? ""), planPath(loop)];
  if (!worktree || source === copy) return;
  const bringIn = (from: string, to: string) =>
    writeWithin(worktree.top, pathFrom(worktree.top, to), readFileSync(from));
  const memory = loop.path("plan-source");
  // The user may be in the middle of an edit, or on another branch.
  const theirs = progress ? orUndefined(() => planAt(loop, source)) : planAt(loop, source);
  if (theirs && (!progress || theirs.text !== readIfThere(memory))) {
    const ours = progress ? acceptedPlan(loop) : worktree.isNew ? undefined : orUndefined(() => planAt(loop, copy));
    const passed = ours?.stories.filter((story) => story.passes).map(({ id }) => [id, { passes: true }] as const);
    bringIn(source, copy);
    writePlan(copy, withFlags(theirs, new Map(passed)));
    writeAtomic(memory, theirs.text);
  }
  const notes = progressBeside(source);
  if (!progress && worktree.isNew && existsSync(notes)) bringIn(notes, progressPath(loop));
}

/** Takes in an edit to the main checkout's plan as any other: one that loosens it pauses. */
export function takeInUsersPlan(checkout: Checkout): Ending | undefined {
  if (!checkout.run.worktree) return undefined;
  importPlan(checkout.loop);
  return pauseFor(auditPlan(checkout));
}
