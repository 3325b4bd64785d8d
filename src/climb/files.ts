import { firstFew } from "../common/text.ts";
import { commitRemoval, commitsIn, localCommits, planRemoval, showCommit } from "../git/commits.ts";
import { awaitIndexLock, git, unlessRefused } from "../git/git.ts";
import { currentBranch, headOf, isAncestor, stagePathsFrom, tipOf } from "../git/history.ts";
import type { GitPath } from "../git/paths.ts";
import { toText } from "../git/paths.ts";
import { differences, transfer } from "../git/trees.ts";
import type { Climb, Summit } from "../rules/climb.ts";
import type { EventOf, Standstill } from "../rules/events.ts";
import type { Loop } from "../store/loop.ts";
import { repoOf } from "../work/repo.ts";
import { holdTree, keepTree, leftOut } from "../workspace/checkpoints.ts";
import { userChangesSince, withUserChanges } from "../workspace/standstill.ts";
import { headAtStandstill } from "../workspace/stopped-head.ts";
import { restoreFiles, saveForUser } from "../workspace/take-out.ts";

// Every change that a climb makes to the files is journalled first, so that a crash leaves it owed and not half done.

const MOST_LISTED = 20;

export type Restored = Omit<EventOf<"restored">, "at">;

export async function presentSummit(loop: Loop): Promise<Summit> {
  const repo = repoOf(loop);
  const { tree, head } = await keepTree(loop, repo);
  return { tree, head, branch: await currentBranch(repo) };
}

/** Lets an action show other trees in the work tree, and then puts the present files back. */
export async function withFilesAside<T>(
  loop: Loop,
  action: (show: (tree: string) => Promise<unknown>, present: string) => Promise<T>,
): Promise<T> {
  const repo = repoOf(loop);
  const { tree, ignored, skipped, withheld } = await keepTree(loop, repo);
  loop.record({ type: "restoring", tree });
  try {
    return await action((other) => putFiles(loop, other, [...ignored, ...skipped, ...withheld]), tree);
  } finally {
    await settleOwed(loop);
  }
}

/** Takes the files and the agent's commits back to the best. */
export async function goBack(loop: Loop, { tree }: Summit): Promise<void> {
  loop.record({ type: "restoring", tree, isUndo: true });
  await settleOwed(loop);
}

/** Finishes the change that the journal has begun, if there is one. */
export async function settleOwed(loop: Loop): Promise<Restored | undefined> {
  const { climb } = loop.run;
  if (!climb?.owed) return undefined;
  const spared = leftOut(loop, String(climb.iteration));
  const event = climb.owed.isUndo ? await undo(loop, climb, spared) : undefined;
  if (!event) await putFiles(loop, climb.owed.tree, spared);
  loop.record(event ?? { type: "restored", tree: climb.owed.tree });
  return event;
}

/** Returns the paths that it changed. */
async function putFiles(loop: Loop, tree: string, spared: GitPath[]): Promise<GitPath[]> {
  const restoration = await restoreFiles(loop, repoOf(loop), tree, spared);
  loop.snapshot = undefined;
  return [...restoration.writes, ...restoration.deletes].sort();
}

async function undo(loop: Loop, { summit, usersCommits = [] }: Climb, spared: GitPath[]): Promise<Restored> {
  const repo = repoOf(loop);
  const left = await headOf(repo);
  const tip = (await unlessRefused(tipOf(repo, summit.branch))) ?? summit.head;
  const isOnTop = tip === summit.head || (await isAncestor(repo, summit.head, tip));
  const local = tip === summit.head ? [] : await localCommits(repo, `${summit.head}..${tip}`);
  const commits = local.filter(({ identity }) => !usersCommits.includes(identity));
  const removal = isOnTop && tip !== summit.head ? await planRemoval(repo, summit.head, tip, commits) : undefined;
  // What came from a remote meanwhile stays.
  const tree = removal
    ? (await transfer(repo, summit.tree, { from: summit.head, to: removal.tree, prefer: "change" })).tree
    : summit.tree;
  const head = removal
    ? await commitRemoval(repo, removal, "revert: undo an attempt that did not improve the score")
    : summit.head;
  const saved = left === head ? undefined : await saveForUser(repo, left);

  const files = await putFiles(loop, tree, spared);
  await awaitIndexLock(repo);
  if (summit.branch && (await currentBranch(repo)) !== summit.branch)
    await git(repo, ["symbolic-ref", "HEAD", `refs/heads/${summit.branch}`]);
  // What the agent staged or committed goes from the index too, and the rest of it is the user's.
  const attempt = loop.lane.checkpoint ?? tree;
  const touched = await Promise.all([differences(repo, left, head), differences(repo, attempt, tree)]);
  await stagePathsFrom(repo, head, [...new Set([...files, ...touched.flatMap((each) => [...each.keys()])])]);
  if (left !== head || tip !== head) await git(repo, ["update-ref", "-m", "ralph: undo", "HEAD", head]);
  return {
    type: "restored",
    tree: await holdTree(loop, repo, tree),
    head,
    files: firstFew(files.map(toText), MOST_LISTED),
    commits: firstFew(commits.map(showCommit), MOST_LISTED),
    saved,
  };
}

/** What the user has changed or committed since the run stopped becomes part of the best. */
export async function takeInUserChanges(loop: Loop, standstill: Standstill): Promise<void> {
  const repo = repoOf(loop);
  const { climb } = loop.run;
  if (!climb) return;
  const changes = await userChangesSince(loop, repo, standstill);
  const [head, branch] = [changes.now.head, await currentBranch(repo)];
  const stoppedAt = (await headAtStandstill(repo, branch ?? "HEAD", standstill)) ?? head;
  const theirs = stoppedAt === head ? [] : await commitsIn(repo, `${stoppedAt}..${head}`);
  // If no commit of the agent's lies under theirs, or they have gone elsewhere, an undo goes back no further.
  const hasOwn =
    stoppedAt !== climb.summit.head &&
    branch === climb.summit.branch &&
    (await isAncestor(repo, climb.summit.head, head));
  const summit = {
    tree: await withUserChanges(loop, repo, climb.summit.tree, changes),
    head: hasOwn ? climb.summit.head : head,
    branch,
  };
  const owed = climb.owed && { ...climb.owed, tree: await withUserChanges(loop, repo, climb.owed.tree, changes) };
  loop.record({ type: "summit-moved", summit, owed, commits: theirs.map(({ identity }) => identity) });
}
