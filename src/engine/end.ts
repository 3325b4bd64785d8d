import { messageOf } from "../common/errors.ts";
import { remove } from "../common/files.ts";
import { oneLine } from "../common/text.ts";
import { deliver } from "../delivery/unfinished.ts";
import { summarizeChanges } from "../gates/judge/summary.ts";
import { unlessRefused } from "../git/git.ts";
import { tipOf } from "../git/history.ts";
import { treeOf } from "../git/trees.ts";
import { LOADERS } from "../process/load.ts";
import { spawnCommand } from "../process/spawn.ts";
import { type Ending, keepsStateFile, type Standstill } from "../state/events.ts";
import { gradeOf } from "../state/proof.ts";
import { branchOf } from "../state/run.ts";
import { lastSignOfLife } from "../store/heartbeat.ts";
import type { Loop } from "../store/loop.ts";
import { isAway } from "../store/plan-files.ts";
import { isDriven, unrecordedEnding } from "../store/runs.ts";
import { ownState, removeState, restoreIfSwept, saveState, witnessPath } from "../store/state-file.ts";
import { takeCheckpoint, takeSnapshot } from "../workspace/checkpoints/take.ts";
import { markerOf } from "../workspace/commands/job.ts";
import { withoutOutput } from "../workspace/ownership/rule.ts";
import { removeCheckouts } from "../workspace/places.ts";
import { finishInterrupted } from "./interrupted.ts";
import { loadWork, publish } from "./load.ts";

const NOTIFY_TIMEOUT = 30_000;

/** Ends a run, for good or for now: the summary, the journal, the state file, and the notification. */
export async function end(loop: Loop, ending: Ending): Promise<void> {
  const { status, at: stoppedAt } = loop.run;
  const session = loop.driving ?? loop.run.session;
  if (session !== loop.run.session) return;
  // An interrupted hook has about a second to live, and a late ending must add no time.
  const hurried = ending.late || (loop.signal.aborted && !loop.driver.staysAlive && ending.status === "paused");
  const time = ending.lastActive ?? (ending.late ? lastSignOfLife(loop) : Date.now());
  const noSummary = (error: unknown) => void loop.notice(`No summary of changes: ${messageOf(error)}`);
  const finishing = () => finishInterrupted(loop).catch((error: unknown) => loop.notice(messageOf(error)));
  if (!hurried) await finishing();
  const hasLeft = keepsStateFile(status) && ending.status !== "paused" && (await leaveFiles(loop, ending));
  const files = hasLeft || (status === "running" && !hurried) ? await sumUp(loop, hasLeft).catch(noSummary) : undefined;
  const ended = await loop.locked(() => {
    // Another process may have ended or resumed it meanwhile.
    if (loop.run.session !== session || !keepsStateFile(loop.run.status) || loop.run.status === ending.status)
      return false;
    restoreIfSwept(loop);
    const { state } = ownState(loop) ?? {};
    loop.record({ type: "ended", ...ending, lastActive: undefined, left: { time, ...files } });
    remove(witnessPath(loop));
    if (!keepsStateFile(ending.status)) removeState(loop);
    else if (state) saveState(loop, state, { active: false });
    return true;
  });
  if (!ended) return;
  if (hurried && status === "running") await withdrawClaims(loop, stoppedAt);
  if (ending.late) await finishing();
  await handOver(loop);
  // A hook has no time for it now, and the next ending will do it.
  if (loop.driver.staysAlive || !loop.signal.aborted) removeCheckouts(loop);
  await notify(loop, ending.status, ending.reason);
}

/** Commits what is in a run's own worktree, and under --pr publishes its branch. A failure is told, and loses nothing. */
export async function handOver(loop: Loop): Promise<void> {
  await deliver(loop).catch((error: unknown) =>
    loop.notice(`The work is in ${loop.main.dir}, and is not committed: ${messageOf(error)}`),
  );
  // Whoever stops a run by hand is there to decide.
  if (!loop.settings.pr || ["paused", "cancelled"].includes(loop.run.status)) return;
  if (!loop.main.lane.isRefusedByHook || !loop.run.delivered?.unfinished) return publish(loop);
  const problem = "your commit hook refused this work, so it is committed without hooks, and not pushed";
  loop.record({ type: "published", problem });
}

/** Whether a crash came between a run's completion and its handing over. */
export function isHandOverDue({ run }: Loop): boolean {
  return run.status === "completed" && ((!!run.worktree && !run.delivered) || (!!run.settings.pr && !run.published));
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
  const { sweep } = await LOADERS.sweep();
  return sweep({ marker: markerOf(loop) }, 1500);
}

export async function withdrawClaims(loop: Loop, stoppedAt = loop.run.at): Promise<void> {
  (await loadWork(loop.settings)).withdrawClaims?.(loop.main, stoppedAt);
}

/** Runs --notify. Details go in variables, so that no agent's text reaches a shell. */
export async function notify(loop: Loop, status: string, reason: string): Promise<void> {
  const { id, iteration, settings } = loop.run;
  if (!settings.notify) return;
  const env = {
    RALPH_STATUS: status,
    RALPH_REASON: oneLine(reason, 1000),
    RALPH_PROOF: gradeOf(loop.run) ?? "",
    RALPH_RUN_ID: id,
    RALPH_ITERATION: String(iteration),
    RALPH_ROOT: loop.home,
  };
  const exit = await spawnCommand(settings.notify, {
    cwd: loop.home,
    env,
    timeoutMs: NOTIFY_TIMEOUT,
    onOutput() {},
  });
  if (exit.code !== 0) loop.notice(`--notify failed: ${exit.summary}`);
}

/** Has the work put the files as it leaves them, if it has a way. A failure is told, and loses nothing. */
async function leaveFiles(loop: Loop, { late }: Ending): Promise<boolean> {
  const work = await loadWork(loop.settings);
  const stopped = loop.run.status === "running" ? late && { time: lastSignOfLife(loop) } : loop.run.standstill;
  await work.leave?.(loop.main, stopped || loop.main.lane.standstill).catch((error: unknown) => {
    loop.notice(`The files are as the last iteration left them, since undoing that failed: ${messageOf(error)}`);
  });
  return !!work.leave;
}

/** Journals what the run has changed, and returns how it leaves the files. */
async function sumUp(loop: Loop, hasCheckpoint: boolean): Promise<Omit<Standstill, "time"> | undefined> {
  await withdrawClaims(loop);
  const { repo, lane } = loop.main;
  const { run } = loop;
  if (!repo) return undefined;
  const { tree } = await (lane.open && !hasCheckpoint
    ? takeCheckpoint(loop.main, lane.iteration)
    : takeSnapshot(loop.main));
  const head = await unlessRefused(tipOf(repo, branchOf(run)));
  const result = isAway(loop) ? head && (await treeOf(repo, head)) : tree;
  if (run.first && result) {
    const work = await withoutOutput(loop.main, repo, result, run.first.tree);
    const changes = await summarizeChanges(repo, loop.main.dir, run.first.tree, work, run.settings.verify ?? []);
    loop.record({ type: "changes", ...changes });
  }
  return { tree: result, head };
}
