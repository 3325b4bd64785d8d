import { InputError, messageOf } from "../common/errors.ts";
import { pathFrom, remove } from "../common/files.ts";
import { awaitIndexLock, gitMaybe } from "../git/git.ts";
import { tipOf } from "../git/history.ts";
import type { Repo } from "../git/repo.ts";
import { restore } from "../git/restore.ts";
import { rawFrom, readable, showPaths, snapshotTree } from "../git/snapshot.ts";
import { differences, transfer, treeOf } from "../git/trees.ts";
import { quote } from "../process/shell.ts";
import type { EventOf } from "../rules/events.ts";
import { branchOf } from "../rules/run.ts";
import { allEvents } from "../store/journal.ts";
import type { Loop } from "../store/loop.ts";
import { lastSignOfLife } from "../store/pulse.ts";
import { isDriven, isLive, requireWorkTree, runsAround, sameTree } from "../store/runs.ts";
import { holdTree, leftOut } from "../workspace/checkpoints.ts";
import { treeAtStandstill } from "../workspace/standstill.ts";
import { planRestoring, saveForUser } from "../workspace/take-out.ts";
import { withheldIn } from "../workspace/withheld.ts";
import { deliver } from "./deliver.ts";
import { recordMissedEnding } from "./end.ts";
import { loadWork } from "./load.ts";

/** An iteration's checkpoint; the latest if none is named. */
export async function findCheckpoint(loop: Loop, iteration?: number): Promise<EventOf<"checkpoint"> & { repo: Repo }> {
  const { run } = loop;
  const repo = loop.repo ?? loop.homeRepo;
  const all = allEvents(loop.journal.folder).filter((event) => event.type === "checkpoint");
  if (!repo || !all.length)
    throw new InputError(`Run ${run.id} has no checkpoints. They need git, and no --no-checkpoints.`);
  const found = all.findLast((event) => event.iteration === (iteration ?? event.iteration));
  if (!found)
    throw new InputError(
      `Run ${run.id} has no checkpoint ${iteration}. Give a number from 0 to ${all.at(-1)?.iteration}.`,
    );
  if (!(await gitMaybe(repo, ["cat-file", "-t", found.tree])))
    throw new InputError(`The checkpoints of run ${run.id} have been pruned. See what it did with: ralph log`);
  return { ...found, repo };
}

/** The trees before and after the whole run. What the user changed while it was stopped is in both. */
export async function wholeRun(loop: Loop): Promise<{ repo: Repo; from: string; tree: string }> {
  const { repo, ...first } = await findCheckpoint(loop, 0);
  const { run } = loop;
  const stopped = run.status === "running" ? undefined : run.standstill?.tree;
  // Stories that run side by side have checkpoints in their worktrees, and only the branch has them all.
  const isSideBySide = run.checkpoint?.lane && run.plan;
  const latest = isSideBySide ? await treeOf(repo, await tipOf(repo, branchOf(run))) : run.checkpoint?.tree;
  return {
    repo,
    from: await withLaterUserChanges(loop, repo, first, first.tree),
    tree: stopped ?? latest ?? first.tree,
  };
}

export interface Rollback {
  restored: string[];
  deleted: string[];
  /** Those of them that have changed again since the run. */
  changedSince: string[];
  leftAlone: string[];
  /** What the run's time saw change outside its folder, which may be another's work. */
  outside: string[];
  commits: string[];
  reopened: string[];
  /** Where the files and the commits are kept. Absent in a dry run. */
  saved?: string;
  keptBranch?: string;
}

/** Undoes what the run changed after an iteration, and nothing else, after saving all that this will touch. */
export async function rollback(loop: Loop, iteration: number, dryRun = false): Promise<Rollback> {
  requireWorkTree(loop);
  if (loop.run.worktree && !loop.repo) {
    throw new InputError(
      `The worktree of run ${loop.run.id} is gone. To drop its work, type: git branch -D ${quote(loop.run.worktree.branch)}`,
    );
  }
  const { repo, ...checkpoint } = await findCheckpoint(loop, iteration);
  await requireNoLiveLoop(loop, dryRun);
  const undoing = await (await loadWork(loop.settings)).planUndoing?.(loop, iteration, checkpoint);
  const target = await withLaterUserChanges(loop, repo, checkpoint, undoing?.tree ?? checkpoint.tree);
  const now = await snapshotTree(repo, loop.path("index"), withheldIn(loop));
  const last = await treeAtStandstill(loop, repo, loop.run.standstill ?? { time: lastSignOfLife(loop) }, now.tree);

  // A plan has the whole work tree to itself.
  const folder = rawFrom(pathFrom(repo.top, loop.dir));
  const isInFolder = (path: string) => !!undoing || !folder || path.startsWith(`${folder}/`);
  const changed = await differences(repo, target, last);
  const only = (path: string) => changed.has(path) && isInFolder(path);
  const request = { leftOut: leftOut(loop, String(iteration)), only, formsOf: checkpoint.tree };
  const restoration = await planRestoring(loop, repo, target, request);
  const { writes, deletes, skipped, blocked, present } = restoration;
  if (blocked.length) {
    throw new InputError(
      `Nothing was changed: a repository or an ignored file stands in the place of ${showPaths(blocked)}. Move that away.`,
    );
  }
  const since = await differences(repo, last, present);
  const result: Rollback = {
    restored: writes.map(readable),
    deleted: deletes.map(readable),
    changedSince: [...writes, ...deletes].filter((path) => since.has(path)).map(readable),
    leftAlone: [...skipped, ...now.withheld.slice(0, 20)].map(readable),
    outside: [...changed.keys()].filter((path) => !isInFolder(path)).map(readable),
    commits: undoing?.commits ?? [],
    reopened: undoing?.reopened ?? [],
  };
  if (dryRun) {
    remove(restoration.scratch);
    return result;
  }

  if (undoing) await awaitIndexLock(repo);
  const saved = await saveForUser(repo, present);
  await restore(repo, restoration).catch((error: unknown) => {
    throw new InputError(`Nothing was changed, since not every file could be restored: ${messageOf(error)}`);
  });
  const { head, kept } = (await undoing?.carryOut()) ?? {};
  loop.record({
    type: "rolled-back",
    iteration,
    saved,
    tree: await holdTree(loop, repo, target),
    head,
    reopened: result.reopened,
  });
  await deliver(loop);
  return { ...result, saved, keptBranch: kept };
}

async function requireNoLiveLoop(loop: Loop, dryRun: boolean): Promise<void> {
  const running = runsAround(loop.dir).filter((each) => each.run.status === "running" && sameTree(each, loop.dir));
  for (const other of running) {
    const { id } = other.run;
    if (isLive(other) || (other.driver.staysAlive && isDriven(other))) {
      throw new InputError(`Loop ${id} is running in this work tree. First type: ralph pause --run ${id}`);
    }
    if (!dryRun) await recordMissedEnding(other);
  }
  loop.journal.refresh();
}

/** What the user changed while the run was stopped is not undone with it. */
async function withLaterUserChanges(
  loop: Loop,
  repo: Repo,
  checkpoint: EventOf<"checkpoint">,
  tree: string,
): Promise<string> {
  const events = allEvents(loop.journal.folder);
  const taken = events.findLastIndex(
    (event) => event.type === "checkpoint" && event.iteration === checkpoint.iteration,
  );
  let target = tree;
  for (const event of events.slice(taken)) {
    if (event.type !== "user-changes" || event.lane) continue;
    target = (await transfer(repo, target, { from: event.from, to: event.to, prefer: "change" })).tree;
  }
  return target;
}
