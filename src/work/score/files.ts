import { firstFew } from "../../common/text.ts";
import type { Commit } from "../../git/commits.ts";
import { commitRemoval, localCommits, planRemoval, showCommit } from "../../git/commits.ts";
import { changedPaths } from "../../git/diff.ts";
import { unlessRefused } from "../../git/git.ts";
import { currentBranch, isAncestor, tipOf } from "../../git/history.ts";
import { planHeadMove } from "../../git/move-head.ts";
import type { GitPath } from "../../git/paths.ts";
import { toText } from "../../git/paths.ts";
import { allLeftOut } from "../../git/snapshot.ts";
import { differences, transfer } from "../../git/trees.ts";
import type { EventOf } from "../../state/events.ts";
import type { BestFiles, Climb } from "../../state/score.ts";
import type { Checkout } from "../../store/checkout.ts";
import { folderTest } from "../../workspace/checkpoints/find.ts";
import { holdTree, keepTree, leftOut } from "../../workspace/checkpoints/take.ts";
import { ownershipOf } from "../../workspace/ownership/rule.ts";
import { repoOf } from "../../workspace/repo.ts";
import { planFiles, saveForUser, takeBack } from "../../workspace/takeback.ts";
import { keepOthersChanges } from "./others.ts";

// Every change that a climb makes to the files is journalled first, so that a crash leaves it pending and not half done.

const MOST_LISTED = 20;

export type Restored = Omit<EventOf<"restored">, "at">;

export async function presentFiles(checkout: Checkout): Promise<BestFiles> {
  const repo = repoOf(checkout);
  const { tree, head } = await keepTree(checkout, repo);
  return { tree, head, branch: await currentBranch(repo) };
}

/** Lets an action show other trees in the work tree, and then puts the present files back. What others save meanwhile stays. */
export async function withFilesAside<T>(
  checkout: Checkout,
  action: (show: (tree: string) => Promise<void>, present: string) => Promise<T>,
): Promise<T> {
  const repo = repoOf(checkout);
  const state = await keepTree(checkout, repo);
  const present = state.tree;
  checkout.record({ type: "restoring", tree: present });
  let shown = present;
  const show = async (tree: string) => {
    const now = await keepOthersChanges(checkout);
    const inPlaceOfShown = async (other: string) =>
      now === shown ? other : (await transfer(repo, now, { from: shown, to: other, prefer: "target" })).tree;
    if (now !== shown)
      checkout.record({ type: "restoring", tree: await holdTree(checkout.loop, repo, await inPlaceOfShown(present)) });
    const target = await inPlaceOfShown(tree);
    const changed = await differences(repo, now, target);
    const isWork = workTest(checkout);
    const request = {
      leftOut: allLeftOut(state),
      only: (path: GitPath) => changed.has(path) && isWork(path),
    };
    if (changed.size)
      await takeBack(checkout, { files: await planFiles(checkout, repo, target, { ...request, modesOf: tree }) });
    shown = tree;
  };
  try {
    return await action(show, present);
  } finally {
    await show(present);
    checkout.record({ type: "restored", tree: present });
  }
}

/** The agents' log of ideas, and what measuring writes, belong to no attempt. */
export function workTest(checkout: Checkout): (path: GitPath) => boolean {
  const ownership = ownershipOf(checkout);
  return (path) => ownership.of(path) === "work";
}

/** Takes the files and the agent's commits back to the best. */
export async function goBack(checkout: Checkout, { tree }: BestFiles): Promise<void> {
  checkout.record({ type: "restoring", tree, isUndo: true });
  await finishRestore(checkout);
}

/** Finishes the change that the journal has begun, if there is one. */
export async function finishRestore(checkout: Checkout): Promise<Restored | undefined> {
  const { climb } = checkout.run;
  if (!climb?.pendingRestore) return undefined;
  const spared = [...leftOut(checkout.loop, String(climb.iteration)), ...leftOut(checkout.loop, "attempt")];
  if (climb.pendingRestore.isUndo) return undo(checkout, climb, spared);
  const { tree } = climb.pendingRestore;
  const files = await planFiles(checkout, repoOf(checkout), tree, { leftOut: spared, only: workTest(checkout) });
  await takeBack(checkout, { files, result: { type: "restored", tree } });
  return undefined;
}

async function undo(checkout: Checkout, climb: Climb, spared: GitPath[]): Promise<Restored> {
  const repo = repoOf(checkout);
  const { best } = climb;
  const { tree, head, commits } = await withoutAttemptsCommits(checkout, climb);
  const [isWork, isInFolder] = [workTest(checkout), folderTest(checkout, repo)];
  const only = (path: GitPath) => isWork(path) && isInFolder(path);
  const files = await planFiles(checkout, repo, tree, { leftOut: spared, only, modesOf: best.tree });
  const outside = (await changedPaths(repo, tree, files.to)).filter((path) => isWork(path) && !isInFolder(path));
  const move = await planHeadMove(repo, best.branch, head);
  const left = move.was.head ?? head;
  const result: Restored = {
    type: "restored",
    tree: files.to,
    head,
    files: firstFew([...files.writes, ...files.deletes].map(toText).sort(), MOST_LISTED),
    commits: firstFew(commits.map(showCommit), MOST_LISTED),
    saved: left === head ? undefined : await saveForUser(repo, left),
  };
  if (outside.length) recordNotUndone(checkout, outside);
  await takeBack(checkout, { files, head: move, result });
  return result;
}

/** The branch and the files without the attempt's commits. The user's stay, and so does what came from a remote. */
async function withoutAttemptsCommits(
  checkout: Checkout,
  { best, usersCommits = [] }: Climb,
): Promise<{ tree: string; head: string; commits: Commit[] }> {
  const repo = repoOf(checkout);
  const tip = (await unlessRefused(tipOf(repo, best.branch))) ?? best.head;
  if (tip === best.head) return { ...best, commits: [] };
  const isInFolder = folderTest(checkout, repo);
  const commits: Commit[] = [];
  for (const commit of await localCommits(repo, `${best.head}..${tip}`)) {
    const paths = await changedPaths(repo, commit.parents[0] ?? commit.id, commit.id);
    if (!usersCommits.includes(commit.identity) && (!paths.length || paths.some(isInFolder))) commits.push(commit);
  }
  if (!(await isAncestor(repo, best.head, tip))) return { ...best, commits };
  const removal = await planRemoval(repo, best.head, tip, commits);
  const { tree } = await transfer(repo, best.tree, { from: best.head, to: removal.tree, prefer: "change" });
  const head = await commitRemoval(repo, removal, "revert: undo an attempt that did not improve the score");
  return { tree, head, commits };
}

/** The best files are then measured anew, since they are no longer what they were. */
export function recordNotUndone(checkout: Checkout, paths: GitPath[]): void {
  checkout.record({ type: "not-undone", files: firstFew(paths.map(toText), MOST_LISTED) });
}
