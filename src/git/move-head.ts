import { awaitIndexLock, git, gitMaybe, unlessRefused } from "./git.ts";
import { currentBranch, headOf, operationInProgress, stagePathsFrom, tipOf } from "./history.ts";
import type { GitPath } from "./paths.ts";
import type { Repo } from "./repo.ts";
import { stagedPaths } from "./status.ts";
import { differences } from "./trees.ts";

/** Puts a work tree on a branch, and that branch on a commit. */
export interface HeadMove {
  /** With none, HEAD is detached. */
  branch?: string;
  commit: string;
  /** Nothing that is staged is the user's. */
  resetsIndex?: boolean;
  /** How things stood, which tells whether the user has moved on since. */
  was: { branch?: string; head?: string; tip?: string };
}

export async function planHeadMove(repo: Repo, branch: string | undefined, commit: string): Promise<HeadMove> {
  const [head, tip] = await Promise.all([unlessRefused(headOf(repo)), unlessRefused(tipOf(repo, branch))]);
  return { branch, commit, was: { branch: await currentBranch(repo), head, tip } };
}

/**
 * No file is touched, and it may be repeated after a crash. Of what is staged, only `isOurs` and what the commits changed
 * is unstaged: the rest of the index is the user's.
 */
export async function moveHead(
  repo: Repo,
  { branch, commit, resetsIndex, was }: HeadMove,
  isOurs: (path: GitPath) => boolean,
): Promise<void> {
  const tip = await unlessRefused(tipOf(repo, branch));
  // A commit that was made since stays, and so does all that is under it.
  const target = tip && tip !== was.tip ? tip : commit;
  await awaitIndexLock(repo);
  const committed = await differences(repo, was.head ?? target, target);
  const staged = await stagedPaths(repo, target);
  const ours = staged.filter((path) => resetsIndex || committed.has(path) || isOurs(path));
  const operation = await operationInProgress(repo);
  // One that has staged only other files is the user's.
  if (operation && (ours.length || !staged.length)) await gitMaybe(repo, [operation, "--quit"]);
  await stagePathsFrom(repo, target, ours);
  const ref = branch ? [`refs/heads/${branch}`] : ["--no-deref", "HEAD"];
  if (tip !== target) await git(repo, ["update-ref", "-m", "ralph: take back", ...ref, target]);
  if (branch && (await currentBranch(repo)) !== branch)
    await git(repo, ["symbolic-ref", "HEAD", `refs/heads/${branch}`]);
}
