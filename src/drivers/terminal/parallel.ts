import { messageOf } from "../../common/errors.ts";
import { withEditedState } from "../../gates/edits.ts";
import type { GitPath } from "../../git/paths.ts";
import { dirtyPaths } from "../../git/status.ts";
import { joining } from "../../plans/order.ts";
import type { Story } from "../../plans/story.ts";
import { limitReached } from "../../rules/budget.ts";
import { type Ending, Halt } from "../../state/events.ts";
import { laneOf } from "../../state/run.ts";
import type { Loop } from "../../store/loop.ts";
import { isAway } from "../../store/plan-files.ts";
import { takeSlots } from "../../store/slots.ts";
import { auditPlan, pauseFor, reportPutBack, restoreLostPlan } from "../../work/plan/accepted.ts";
import { reopenLostStories } from "../../work/plan/history.ts";
import { importPlan } from "../../work/plan/import.ts";
import { available, beginStory, FINAL, isEveryStoryPassed, releaseFinished } from "../../work/plan/next.ts";
import { clearLanded, laneName, openStoryCheckout } from "../../work/plan/worktree.ts";
import { ownershipOf } from "../../workspace/ownership/rule.ts";
import { repoOf } from "../../workspace/repo.ts";
import { removeWorktree } from "../../workspace/worktrees/remove.ts";
import { iterate } from "./iterate.ts";

/** A story begun in the main tree is finished there, and so are the final checks. */
export function usesWorktrees(loop: Loop): boolean {
  const { settings, run } = loop;
  const { lane } = loop.main;
  if (!settings.prd || lane.story) return false;
  return (settings.parallel ?? 1) > 1 || Object.values(run.lanes).some((other) => other.story?.worktree);
}

/** Works on ready stories in worktrees until none can start. With no ending, the plan's own comes next. */
export async function runParallel(loop: Loop): Promise<Ending | undefined> {
  const busy = new Map<string, { slot: number; done: Promise<unknown> }>();
  let ending: Ending | undefined;
  const work = async (story: Story, slot: number) => {
    const stopped = await runLane(loop, story, slot).catch(asEnding);
    // At a limit or a pause, the others finish the iteration that they are in.
    if (stopped && !stopped.limit && stopped.status !== "paused") loop.halt(stopped);
    if (stopped && stopped.limit !== "max_iterations") ending ??= stopped;
    busy.delete(story.id);
  };
  await clearLanded(loop);
  for (;;) {
    const stopped = ending ?? (await takeInPlanEdits(loop).catch(asEnding));
    ending ??= stopped;
    // An edit may have raised --parallel.
    await takeSlots(loop);
    const ready = ending ? [] : joining(available(loop), [...busy.keys()]);
    const mayStart = (story: Story) => !limitReached(loop.run, laneOf(loop.run, laneName(story.id)), Date.now());
    for (const story of ready.filter(mayStart).slice(0, Math.max(0, (loop.settings.parallel ?? 1) - busy.size))) {
      const taken = [...busy.values()].map((each) => each.slot);
      let slot = 1;
      while (taken.includes(slot)) slot++;
      busy.set(story.id, { slot, done: work(story, slot) });
    }
    if (!busy.size) break;
    await Promise.race([...busy.values()].map((each) => each.done));
  }
  // A lane may have met a limit while another finished the plan.
  if (ending && (!ending.limit || available(loop).length)) return ending;
  if (!available(loop).length && (await reopenLostStories(loop.main))) return runParallel(loop);
  return finishApart(loop);
}

/** The final checks must see the plan's branch, and no edit of the user's. If the main tree is not that, they get a worktree. */
async function finishApart(loop: Loop): Promise<Ending | undefined> {
  const repo = repoOf(loop.main);
  const ownership = ownershipOf(loop.main);
  const isUsers = (path: GitPath) => !["notes", "output"].includes(ownership.of(path));
  const isBegun = !!loop.run.lanes[laneName(FINAL)]?.story;
  if (!isEveryStoryPassed(loop) || !(isBegun || isAway(loop) || (await dirtyPaths(repo)).some(isUsers)))
    return undefined;
  for (;;) {
    const checkout = await openStoryCheckout(loop, FINAL, 1);
    let ending = await iterate(checkout);
    while (!ending && checkout.lane.story) ending = await iterate(checkout);
    const isKept = !!loop.run.lanes[checkout.name]?.iteration;
    if (!isKept) await removeWorktree(checkout);
    if (ending) return ending;
  }
}

async function runLane(loop: Loop, story: Story, slot: number): Promise<Ending | undefined> {
  const checkout = await openStoryCheckout(loop, story.id, slot);
  if (!checkout.lane.story) await beginStory(checkout, story);
  while (checkout.lane.story) {
    const ending = await iterate(checkout);
    if (ending) return ending;
    await releaseFinished(checkout);
  }
  if (!loop.run.lanes[checkout.name]) await loop.inTurn(() => removeWorktree(checkout));
  return undefined;
}

/** Takes in edits to the state file and the plan before more stories start. */
async function takeInPlanEdits(loop: Loop): Promise<Ending | undefined> {
  loop.signal.throwIfAborted();
  const audit = await loop.inTurn(async () => {
    restoreLostPlan(loop.main);
    importPlan(loop);
    return auditPlan(loop.main);
  });
  reportPutBack(loop.main, audit.flagged);
  if (audit.problem) return { status: "paused", reason: audit.problem };
  return pauseFor(audit) ?? withEditedState(loop.main, () => undefined);
}

function asEnding(error: unknown): Ending {
  return error instanceof Halt ? error.ending : { status: "paused", reason: messageOf(error) };
}
