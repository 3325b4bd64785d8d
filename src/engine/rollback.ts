import { InputError, messageOf } from "../common/errors.ts";
import { takeBranchBack } from "../delivery/branch.ts";
import { currentBranch } from "../git/history.ts";
import { planHeadMove } from "../git/move-head.ts";
import type { GitPath } from "../git/paths.ts";
import { toText } from "../git/paths.ts";
import type { Repo } from "../git/repo.ts";
import { snapshotTree } from "../git/snapshot.ts";
import { differences, onlyFiles } from "../git/trees.ts";
import { quote } from "../process/shell.ts";
import { droppedBy } from "../state/follow-up.ts";
import { lastSignOfLife } from "../store/heartbeat.ts";
import type { Loop } from "../store/loop.ts";
import { isAwaitingCi, isDriven, isLive, requireWorkTree, runsAround, sameTree } from "../store/runs.ts";
import { findCheckpoint, folderTest, withLaterUserChanges } from "../workspace/checkpoints/find.ts";
import { holdTree, leftOut } from "../workspace/checkpoints/take.ts";
import { ownershipOf } from "../workspace/ownership/rule.ts";
import { treeAtStop } from "../workspace/ownership/user-changes.ts";
import { planFiles, saveForUser, takeBack } from "../workspace/takeback.ts";
import { recordMissedEnding } from "./end.ts";
import { finishInterrupted, followRollback } from "./interrupted.ts";
import { loadWork } from "./load.ts";

export interface Rollback {
  restored: string[];
  deleted: string[];
  /** The files among those that have changed again since the run. */
  changedSince: string[];
  leftAlone: string[];
  /** What the run's time saw change outside its folder, which may be another's work. */
  outside: string[];
  commits: string[];
  reopened: string[];
  /** Follow-ups that go, words and all. */
  dropped: string[];
  /** Where the files and the commits are kept. Absent in a dry run. */
  saved?: string;
  /** The iteration whose checkpoint has the work, if a rollback to it brings all of that back. */
  wayBack?: number;
  keptBranch?: string;
  /** All that was done was to finish the same rollback, which a crash had cut short. */
  wasCutShort?: boolean;
}

const NOTHING: Rollback = {
  restored: [],
  deleted: [],
  changedSince: [],
  leftAlone: [],
  outside: [],
  commits: [],
  reopened: [],
  dropped: [],
};

/** Undoes what the run changed after an iteration, and nothing else, after saving all that this will touch. */
export async function rollback(loop: Loop, iteration: number, dryRun = false): Promise<Rollback> {
  requireWorkTree(loop);
  if (loop.run.worktree && !loop.main.repo) {
    throw new InputError(
      `The worktree of run ${loop.run.id} is gone. To drop its work, type: git branch -D ${quote(loop.run.worktree.branch)}`,
    );
  }
  const { repo, ...checkpoint } = await findCheckpoint(loop, iteration);
  await requireNoLiveLoop(loop, dryRun);
  const finished = dryRun ? undefined : await finishInterrupted(loop);
  if (finished?.type === "rolled-back" && finished.iteration === iteration)
    return { ...NOTHING, saved: finished.saved, wayBack: finished.wayBack, wasCutShort: true };
  if (loop.run.worktree && !dryRun) await takeBranchBack(loop, loop.run.worktree.branch);
  const undoing = await (await loadWork(loop.settings)).undo?.plan(loop.main, iteration, checkpoint);
  const target = await withLaterUserChanges(loop, repo, checkpoint, undoing?.tree ?? checkpoint.tree);
  const now = await snapshotTree(repo, loop.path("index"), ownershipOf(loop.main).isWithheld);
  const last = await treeAtStop(loop.main, repo, loop.run.stopPoint ?? { time: lastSignOfLife(loop) }, now.tree);

  // A plan has the whole work tree to itself.
  const isInFolder = undoing ? () => true : folderTest(loop.main, repo);
  const changed = await differences(repo, target, last);
  const only = (path: GitPath) => changed.has(path) && isInFolder(path);
  const request = { leftOut: leftOut(loop, String(iteration)), only, modesOf: checkpoint.tree };
  const files = await planFiles(loop.main, repo, target, request);
  const { writes, deletes, overwritten, unstorable } = files;
  const removed = [...deletes, ...overwritten.filter((path) => !writes.includes(path))];
  const touched = [...writes, ...removed];
  const since = await differences(repo, last, files.from);
  const rounds = droppedBy(loop.run, iteration);
  const reopened = undoing?.reopened ?? [];
  const result: Rollback = {
    restored: writes.map(toText),
    deleted: removed.map(toText),
    changedSince: touched.filter((path) => since.has(path)).map(toText),
    leftAlone: [...unstorable, ...now.leftOut.withheld.slice(0, 20)]
      .filter((path) => !overwritten.includes(path))
      .map(toText),
    outside: [...changed.keys()].filter((path) => !isInFolder(path)).map(toText),
    commits: undoing?.commits ?? [],
    reopened: reopened.filter((id) => !rounds.dropped.includes(id)),
    dropped: (loop.run.followUps ?? []).filter(({ id }) => rounds.dropped.includes(id)).map(({ title }) => title),
  };
  if (dryRun) return result;

  const { head, kept } = (await undoing?.prepare().catch(refuse)) ?? {};
  // Restoring a whole tree would write over later edits to files that the rollback never touched.
  const saved = await saveForUser(repo, await onlyFiles(repo, files.from, touched));
  const takesMoreThanCheckpoints =
    undoing || rounds.dropped.length > 0 || overwritten.length > 0 || result.changedSince.length > 0;
  const wayBack = takesMoreThanCheckpoints ? undefined : await checkpointWith(loop, repo, last, only);
  await takeBack(loop.main, {
    files,
    head: head && kept ? await planHeadMove(repo, await currentBranch(repo), head) : undefined,
    result: {
      type: "rolled-back",
      iteration,
      saved,
      wayBack,
      tree: await holdTree(loop, repo, target),
      head,
      reopened,
      ...(rounds.dropped.length > 0 && rounds),
    },
  });
  await followRollback(loop, reopened);
  return { ...result, saved, wayBack, keptBranch: kept };
}

/** The latest iteration, if its checkpoint has the files as the run left them. */
async function checkpointWith(
  { run }: Loop,
  repo: Repo,
  left: string,
  only: (path: GitPath) => boolean,
): Promise<number | undefined> {
  if (run.rolledBack) return run.rolledBack.wayBack;
  if (run.checkpoint?.iteration !== run.iteration) return undefined;
  const later = await differences(repo, run.checkpoint.tree, left);
  return [...later.keys()].some(only) ? undefined : run.iteration;
}

async function requireNoLiveLoop(loop: Loop, dryRun: boolean): Promise<void> {
  if (isAwaitingCi(loop))
    throw new InputError(`Run ${loop.run.id} is waiting for CI. First type: ralph pause --run ${loop.run.id}`);
  const running = runsAround(loop.main.dir).filter(
    (each) => each.run.status === "running" && sameTree(each, loop.main.dir),
  );
  for (const other of running) {
    const { id } = other.run;
    if (isLive(other) || (other.driver.staysAlive && isDriven(other))) {
      throw new InputError(`Loop ${id} is running in this work tree. First type: ralph pause --run ${id}`);
    }
    if (!dryRun) await recordMissedEnding(other);
  }
  loop.journal.refresh();
}

function refuse(error: unknown): never {
  throw new InputError(
    `Nothing was changed, since the commit that undoes the work could not be made: ${messageOf(error)}`,
  );
}
