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
import { auditPlan, pauseFor, reportPutBack, restoreLostPlan } from "../../work/plan/accepted.ts";
import { reopenLostStories } from "../../work/plan/history.ts";
import { importPlan } from "../../work/plan/import.ts";
import { available, beginStory, FINAL, isEveryStoryPassed, releaseFinished } from "../../work/plan/next.ts";
import { clearLanded, laneName, openLane } from "../../work/plan/worktree.ts";
import { ownershipOf } from "../../workspace/ownership/rule.ts";
import { repoOf } from "../../workspace/repo.ts";
import { removeWorktree } from "../../workspace/worktrees/remove.ts";
import { iterate } from "./iterate.ts";

/** A story begun in the main tree is finished there, and so are the final checks. */
export function usesWorktrees({ settings, run, lane }: Loop): boolean {
  if (!settings.prd || lane.story) return false;
  return (settings.parallel ?? 1) > 1 || Object.values(run.lanes).some((other) => other.story?.worktree);
}

/** Works on ready stories in worktrees until none can start. With no ending, the plan's own comes next. */
export async function runParallel(main: Loop): Promise<Ending | undefined> {
  const busy = new Map<string, { slot: number; done: Promise<unknown> }>();
  let ending: Ending | undefined;
  const work = async (story: Story, slot: number) => {
    const stopped = await runLane(main, story, slot).catch(asEnding);
    // At a limit or a pause, the others finish the iteration that they are in.
    if (stopped && !stopped.limit && stopped.status !== "paused") main.halt(stopped);
    if (stopped && stopped.limit !== "max_iterations") ending ??= stopped;
    busy.delete(story.id);
  };
  await clearLanded(main);
  for (;;) {
    const stopped = ending ?? (await takeInPlanEdits(main).catch(asEnding));
    ending ??= stopped;
    const ready = ending ? [] : joining(available(main), [...busy.keys()]);
    const mayStart = (story: Story) => !limitReached(main.run, laneOf(main.run, laneName(story.id)), Date.now());
    for (const story of ready.filter(mayStart).slice(0, Math.max(0, (main.settings.parallel ?? 1) - busy.size))) {
      const taken = [...busy.values()].map((each) => each.slot);
      let slot = 1;
      while (taken.includes(slot)) slot++;
      busy.set(story.id, { slot, done: work(story, slot) });
    }
    if (!busy.size) break;
    await Promise.race([...busy.values()].map((each) => each.done));
  }
  // A lane may have met a limit while another finished the plan.
  if (ending && (!ending.limit || available(main).length)) return ending;
  if (!available(main).length && (await reopenLostStories(main))) return runParallel(main);
  return finishApart(main);
}

/** The final checks must see the plan's branch, and no edit of the user's. If the main tree is not that, they get a worktree. */
async function finishApart(main: Loop): Promise<Ending | undefined> {
  const repo = repoOf(main);
  const ownership = ownershipOf(main);
  const isUsers = (path: GitPath) => !["notes", "output"].includes(ownership.of(path));
  const isBegun = !!main.run.lanes[laneName(FINAL)]?.story;
  if (!isEveryStoryPassed(main) || !(isBegun || isAway(main) || (await dirtyPaths(repo)).some(isUsers)))
    return undefined;
  for (;;) {
    const lane = await openLane(main, FINAL, 1);
    let ending = await iterate(lane);
    while (!ending && lane.lane.story) ending = await iterate(lane);
    const isKept = !!main.run.lanes[lane.laneName]?.iteration;
    if (!isKept) await removeWorktree(main, lane.laneName);
    if (ending) return ending;
  }
}

async function runLane(main: Loop, story: Story, slot: number): Promise<Ending | undefined> {
  const lane = await openLane(main, story.id, slot);
  if (!lane.lane.story) await beginStory(lane, story);
  while (lane.lane.story) {
    const ending = await iterate(lane);
    if (ending) return ending;
    await releaseFinished(lane);
  }
  if (!main.run.lanes[lane.laneName]) await main.inTurn(() => removeWorktree(main, lane.laneName));
  return undefined;
}

/** Takes in edits to the state file and the plan before more stories start. */
async function takeInPlanEdits(main: Loop): Promise<Ending | undefined> {
  main.signal.throwIfAborted();
  const audit = await main.inTurn(async () => {
    restoreLostPlan(main);
    importPlan(main);
    return auditPlan(main);
  });
  reportPutBack(main, audit.flagged);
  if (audit.problem) return { status: "paused", reason: audit.problem };
  return pauseFor(audit) ?? withEditedState(main, () => undefined);
}

function asEnding(error: unknown): Ending {
  return error instanceof Halt ? error.ending : { status: "paused", reason: messageOf(error) };
}
