import { messageOf } from "../common/errors.ts";
import { remove } from "../common/files.ts";
import { finishBranch } from "../delivery/finish.ts";
import { unlessRefused } from "../git/git.ts";
import { tipOf } from "../git/history.ts";
import { treeOf } from "../git/trees.ts";
import { workKindOf } from "../options/work.ts";
import { LOADERS as PROCESS_LOADERS } from "../process/load.ts";
import { isCiOpen } from "../state/ci.ts";
import { type Ending, keepsStateFile, type StopPoint } from "../state/events.ts";
import { proofAfter } from "../state/proof.ts";
import { reviewedIn } from "../state/review.ts";
import { branchOf } from "../state/run.ts";
import { lastActiveAt, lastSignOfLife } from "../store/heartbeat.ts";
import type { Loop } from "../store/loop.ts";
import { isDriven, unrecordedEnding } from "../store/runs.ts";
import { markerPath, ownState, removeState, restoreIfSwept, saveState } from "../store/state-file.ts";
import { openDoubts } from "../views/criteria.ts";
import type { Stopped, Stopping } from "../work/work.ts";
import { withOthersChanges } from "../workspace/checkpoints/find.ts";
import { takeCheckpoint, takeSnapshot } from "../workspace/checkpoints/take.ts";
import { jobVariableOf } from "../workspace/commands/job.ts";
import { branchesCommittedOn } from "../workspace/commits/other-branches.ts";
import { withoutOutput } from "../workspace/ownership/rule.ts";
import { removeCheckouts } from "../workspace/places.ts";
import { finishInterrupted } from "./interrupted.ts";
import { loadWork } from "./load.ts";
import { notify } from "./notify.ts";

const LOADERS = {
  summary: () => import("../gates/judge/summary.ts"),
};

/** Ends a run, for good or for now: the summary, the journal, the state file, and the notification. */
export async function end(loop: Loop, ending: Ending, tell = notify): Promise<void> {
  const { status, at: stoppedAt } = loop.run;
  const session = loop.driving ?? loop.run.session;
  if (session !== loop.run.session) return;
  // An interrupted hook has about a second to live, and a late ending must add no time.
  const hurried = ending.late || (loop.signal.aborted && !loop.driver.staysAlive && ending.status === "paused");
  const time = ending.lastActive ?? (ending.late ? lastSignOfLife(loop) : Date.now());
  const lastActive = ending.late ? (ending.lastActive ?? lastActiveAt(loop)) : undefined;
  const noSummary = (error: unknown) => void loop.notice(`No summary of changes: ${messageOf(error)}`);
  const finishing = () => finishInterrupted(loop).catch((error: unknown) => loop.notice(messageOf(error)));
  if (!hurried) await finishing();
  const restores = keepsStateFile(status) && ending.status !== "paused" && !!workKindOf(loop.settings).restoresAtEnd;
  const isSummedUp = restores || (status === "running" && !hurried);
  const files = isSummedUp ? await sumUp(loop, ending, restores).catch(noSummary) : undefined;
  const ended = await loop.locked(() => {
    // Another process may have ended or resumed it meanwhile.
    if (loop.run.session !== session || !keepsStateFile(loop.run.status) || loop.run.status === ending.status)
      return false;
    restoreIfSwept(loop);
    const { state } = ownState(loop) ?? {};
    loop.record({ type: "ended", ...ending, lastActive, left: { time, ...files }, doubts: doubtsLeft(loop, ending) });
    remove(markerPath(loop));
    if (!keepsStateFile(ending.status)) removeState(loop);
    else if (state) saveState(loop, state, { active: false });
    return true;
  });
  if (!ended) return;
  if (!isSummedUp && status === "running") await stopWork(loop, { stoppedAt });
  if (ending.late) await finishing();
  await finishBranch(loop);
  // A hook has no time for it now, and the next ending will do it.
  if (loop.driver.staysAlive || !loop.signal.aborted) removeCheckouts(loop);
  // The runner tells of the end once CI has spoken.
  if (!isCiOpen(loop.run)) await tell(loop, ending.status, ending.reason);
}

/** How many, if a completed run has any. */
function doubtsLeft(loop: Loop, ending: Ending): number | undefined {
  const event = { type: "ended", at: loop.run.at, ...ending } as const;
  const proof = ending.status === "completed" ? proofAfter(loop.run, event) : undefined;
  if (!proof?.doubts.length) return undefined;
  return openDoubts({ proof }, reviewedIn([...loop.events(), event])).length || undefined;
}

/** Journals an ending that nobody was there to see, and ends what a dead driver left. Returns their names. */
export async function recordMissedEnding(loop: Loop): Promise<string[]> {
  const ending = unrecordedEnding(loop);
  if (!ending) {
    // The user may be on another branch, and resuming says so.
    if (!isDriven(loop)) await finishInterrupted(loop).catch(() => {});
    return [];
  }
  const leftovers = loop.run.status === "running" && !isDriven(loop) ? await sweepLeftovers(loop) : [];
  await end(loop, ending);
  return leftovers;
}

export async function sweepLeftovers(loop: Loop): Promise<string[]> {
  const { sweep } = await PROCESS_LOADERS.sweep();
  return sweep({ marker: jobVariableOf(loop) }, 1500);
}

/** Has the work put its things in order. A failure is told, and loses nothing. */
export async function stopWork(loop: Loop, stopping: Partial<Stopping> = {}): Promise<Stopped> {
  const work = await loadWork(loop.settings);
  try {
    return (await work.stop?.(loop.main, { isFinal: false, stoppedAt: loop.run.at, ...stopping })) ?? {};
  } catch (error) {
    loop.notice(`The files are as the last iteration left them, since undoing that failed: ${messageOf(error)}`);
    return {};
  }
}

/** Has the work leave the files in order, journals what the run has changed, and returns how it leaves them. */
async function sumUp(loop: Loop, { late }: Ending, restores: boolean): Promise<Omit<StopPoint, "time"> | undefined> {
  const { main } = loop;
  const stopped = loop.run.status === "running" ? late && { time: lastSignOfLife(loop) } : loop.run.stopPoint;
  const { isAway } = await stopWork(loop, { isFinal: restores, stopPoint: stopped || main.lane.stopPoint });
  const { repo, lane, run } = main;
  if (!repo) return undefined;
  const { tree } = await (lane.open && !restores ? takeCheckpoint(main, lane.iteration) : takeSnapshot(main));
  const head = await unlessRefused(tipOf(repo, branchOf(run)));
  const result = isAway ? head && (await treeOf(repo, head)) : tree;
  if (run.first && result) {
    const { summarizeChanges } = await LOADERS.summary();
    const work = await withoutOutput(main, repo, result, run.first.tree);
    // What the user or a merge has brought is not the run's.
    const first = run.resumed ? await withOthersChanges(loop.events(), repo, run.first.tree) : run.first.tree;
    const changes = await summarizeChanges(repo, main.dir, [first, work], run.settings);
    loop.record({
      type: "changes",
      ...changes,
      elsewhere: await branchesCommittedOn(repo, run.startedAt, branchOf(run)),
    });
  }
  return { tree: result, head };
}
