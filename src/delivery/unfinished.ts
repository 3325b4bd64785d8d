import { pathFrom, pathIn, remove } from "../common/files.ts";
import { changedPaths } from "../git/diff.ts";
import { git, unlessRefused } from "../git/git.ts";
import { anyPushed, checkedOutIn, commitTree, currentBranch, headOf, isAncestor, tipOf } from "../git/history.ts";
import { absolutePath, withoutSlash } from "../git/paths.ts";
import type { Repo } from "../git/repo.ts";
import { dirtyPaths } from "../git/status.ts";
import { takeFiles, treeOf } from "../git/trees.ts";
import type { Loop } from "../store/loop.ts";
import { isPlanNote } from "../store/plan-files.ts";
import { keepTree } from "../workspace/checkpoints/take.ts";
import { unfinishedMessage } from "../workspace/commits/commit.ts";
import { recordOthersCommits } from "../workspace/ownership/observe.ts";
import { withoutOutput } from "../workspace/ownership/rule.ts";
import { maskNotes } from "../workspace/secrets/mask.ts";
import { keepLaterCommits } from "./branch.ts";

/** However a run ends, its work goes on its branch. What no gate accepted is marked so, and runs no hook. */
export async function commitUnfinished(loop: Loop): Promise<void> {
  const { repo } = loop.main;
  const { run } = loop;
  if (!repo || !run.worktree) return;
  // Before the first iteration the worktree may be half made.
  if (!run.iteration && run.status !== "completed") return;
  const { branch, base } = run.worktree;
  await keepLaterCommits(loop);
  const tip = await tipOf(repo, branch);
  const isOnTop = (await currentBranch(repo)) === branch || (await isAncestor(repo, tip, "HEAD"));
  // The branch is a person's now, and these files are older than it.
  if (run.isBranchReleased && (!isOnTop || ![repo.top, undefined].includes(await checkedOutIn(repo, branch)))) return;
  const parent = isOnTop ? await headOf(repo) : tip;
  const tree = await treeToCommit(loop, repo, base, parent);
  let head = tip;
  if (tree !== (await treeOf(repo, tip))) {
    const message = await unfinishedMessage(
      loop,
      `unfinished (${run.rolledBack ? "rolled back" : run.status}): ${run.followUps?.at(-1)?.title ?? run.task}`,
      run.reason,
    );
    head = await commitTree(repo, tree, [parent], message);
    await git(repo, ["update-ref", "-m", "commit: unfinished", `refs/heads/${branch}`, head, tip]);
    await git(repo, ["symbolic-ref", "HEAD", `refs/heads/${branch}`]);
    await git(repo, ["reset", "--quiet"]);
  }
  const wasOurs = !!run.delivered?.unfinished && run.delivered.head === head;
  const hasNews = head !== base || !run.worktree.isNew;
  loop.record({
    type: "delivered",
    head,
    unfinished: head !== tip || wasOurs,
    inTheWay: hasNews ? await planFilesInTheWay(loop, head) : undefined,
  });
}

/** The work as it stands, on top of `parent`. A checkpoint cannot tell what became of the files that it skips. */
async function treeToCommit(loop: Loop, repo: Repo, base: string, parent: string): Promise<string> {
  await maskNotes(loop.main);
  await unlessRefused(recordOthersCommits(loop.main, repo, base));
  // Our own index may still hold a file that the last commit has taken out of git.
  remove(loop.main.path("index"));
  const { tree, leftOut } = await keepTree(loop.main, repo);
  const unseen = new Set(leftOut.unstorable.map(withoutSlash));
  return takeFiles(repo, await withoutOutput(loop.main, repo, tree, parent), parent, (path) => unseen.has(path));
}

/** The plan and its notes, where the user has them uncommitted and the branch has them too. From the loop's folder. */
async function planFilesInTheWay(loop: Loop, head: string): Promise<string[]> {
  const { homeRepo: home, settings } = loop;
  if (!home || !settings.prd) return [];
  const plan = pathIn(loop.home, settings.prd);
  const dirty = (await dirtyPaths(home)).filter((path) => isPlanNote(loop.home, plan, absolutePath(home, path)));
  const changed = dirty.length ? await changedPaths(home, "HEAD", head) : [];
  return dirty.filter((path) => changed.includes(path)).map((path) => pathFrom(loop.home, absolutePath(home, path)));
}

/** On resume, the commit that marked the work as unfinished gives way to the work itself, unless others may have it. */
export async function reopenUnfinished(loop: Loop): Promise<void> {
  const { repo } = loop.main;
  const { run } = loop;
  const head = run.delivered?.unfinished && run.delivered.head;
  if (!repo || !head || head !== (await headOf(repo)) || (await anyPushed(repo, "HEAD~"))) return;
  const holders = await git(repo, ["for-each-ref", "--format=%(refname)", "--contains", head, "refs/heads"]);
  if (!holders.includes("\n")) await git(repo, ["reset", "--quiet", "HEAD~"]);
}
