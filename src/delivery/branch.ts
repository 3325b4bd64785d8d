import { InputError } from "../common/errors.ts";
import { oneLine, slug } from "../common/text.ts";
import { validateGates } from "../gates/load.ts";
import { commitsIn, showCommit } from "../git/commits.ts";
import { git, unlessRefused } from "../git/git.ts";
import {
  branchExists,
  checkedOutIn,
  currentBranch,
  headOf,
  isAncestor,
  isBranchName,
  remoteTipOf,
  tipOf,
} from "../git/history.ts";
import type { Repo } from "../git/repo.ts";
import { quote } from "../process/shell.ts";
import { keepsStateFile, type OwnWorktree } from "../state/events.ts";
import { branchOf } from "../state/run.ts";
import type { Loop } from "../store/loop.ts";
import { currentStatus, isLive, isWaiting, runsAround } from "../store/runs.ts";
import { requireCommitsWork } from "../workspace/commits/git-job.ts";
import { topWithin, worktreeFolderFor } from "../workspace/places.ts";
import { repoOf, requireIdentity } from "../workspace/repo.ts";
import { deleteWorktreeFolders } from "../workspace/worktrees/delete.ts";
import { holdsWork, openWorktree } from "../workspace/worktrees/open.ts";

/** Words that say nothing in a branch's name. */
const FILLERS = /^(a|an|the|to|of|in|on|for|and|please)$/;

const TRY_AGAIN = "as with git switch -, and try again";

/** What a run's worktree would be. */
export interface WorktreePlan {
  repo: Repo;
  branch: string;
  /** The user or the plan named it, so one that exists is continued. */
  isNamed: boolean;
  exists: boolean;
  base: string;
  from?: string;
  /** A finished run that still has the branch checked out. */
  holder?: Loop;
}

/** Refuses what cannot work. It changes nothing. */
export async function planWorktree(repo: Repo | undefined, named: string, task: string): Promise<WorktreePlan> {
  const head = repo && (await unlessRefused(headOf(repo)));
  if (!repo || !head)
    throw new InputError(
      "--worktree begins from a commit, and there is none. Type: git init && git add -A && git commit",
    );
  await requireIdentity(repo, "--worktree commits its work");
  const branch = named || `ralph/${wordsFor(task) || "task"}`;
  if (!(await isBranchName(repo, branch))) {
    throw new InputError(`"${oneLine(branch)}" cannot be a branch's name. Give one like --branch fix-login`);
  }
  const tip = (await branchExists(repo, branch)) ? await tipOf(repo, branch) : await remoteTipOf(repo, branch);
  const exists = !!tip;
  const plan = { repo, branch, exists, isNamed: !!named, base: head, from: await currentBranch(repo) };
  if (!named || !tip) return plan;

  const unfinished = runsAround(repo.top).find((loop) => loop.run.worktree?.branch === branch && isWaiting(loop));
  if (unfinished)
    throw new InputError(
      `Run ${unfinished.run.id} has not finished with the branch ${branch}. Resume or cancel it, or name another with --branch.`,
    );
  const holder = await finishedHolderOf(repo, branch, "or name another with --branch");
  return { ...plan, base: tip, holder };
}

/** The finished run that still has a branch checked out. Any other holder refuses it. */
async function finishedHolderOf(repo: Repo, branch: string, fix: string): Promise<Loop | undefined> {
  const place = await checkedOutIn(repo, branch);
  if (!place) return undefined;
  const isHolder = (loop: Loop) => loop.run.worktree?.top === place && !keepsStateFile(currentStatus(loop).status);
  const holder = runsAround(repo.top).find(isHolder);
  if (holder) return holder;
  throw new InputError(`The branch ${branch} is checked out in ${place}. Switch that to another, ${fix}.`);
}

/** A later run may have continued the branch. Its work is then in these files too, and stays. */
export async function takeBranchBack(loop: Loop, branch: string): Promise<void> {
  const repo = repoOf(loop.main);
  if ((await currentBranch(repo)) === branch) return;
  await releaseBranch(await finishedHolderOf(repo, branch, TRY_AGAIN));
  await keepLaterCommits(loop);
  const [nameless] = loop.run.isBranchReleased
    ? await commitsIn(repo, "HEAD", "--not", "--branches", "--remotes", "--tags")
    : [];
  if (nameless)
    throw new InputError(
      `The commit ${showCommit(nameless)} in ${repo.top} is on no branch, and ${branch} has moved too. There, type: git switch ${quote(branch)} && git merge ${nameless.id.slice(0, 7)}`,
    );
  await unlessRefused(git(repo, ["switch", "--quiet", "--no-overwrite-ignore", branch]));
}

/** What a person has committed in a worktree that has let go of its branch belongs on that branch. */
export async function keepLaterCommits(loop: Loop): Promise<void> {
  if (!(await canTakeLaterCommits(loop))) return;
  const ref = `refs/heads/${branchOf(loop.run)}`;
  await git(repoOf(loop.main), ["update-ref", "-m", "ralph: commits in the worktree", ref, "HEAD"]);
}

export async function canTakeLaterCommits({ run, main: { repo } }: Loop): Promise<boolean> {
  const branch = run.worktree?.branch;
  if (!repo || !branch || !run.isBranchReleased || (await currentBranch(repo))) return false;
  return (await isAncestor(repo, `refs/heads/${branch}`, "HEAD")) && !(await checkedOutIn(repo, branch));
}

/** Refuses to go on with a run while its branch is checked out where it does not work. */
export async function requireBranchFree(loop: Loop): Promise<void> {
  const { homeRepo: repo, run } = loop;
  const branch = branchOf(run);
  if (!repo || !branch || (await checkedOutIn(repo, branch)) === (run.worktree?.top ?? repo.top)) return;
  await finishedHolderOf(repo, branch, TRY_AGAIN);
}

function wordsFor(task: string): string {
  const [firstLine = ""] = task.trim().toLowerCase().split("\n");
  const words = firstLine.split(/[^\p{L}\p{N}]+/u).filter((word) => word && !FILLERS.test(word));
  return slug(words.slice(0, 5).join("-"));
}

/** Call under the lock, so that two runs that start together get two branches. */
export function worktreeFor(
  dir: string,
  { repo, branch, isNamed, exists, base, from }: WorktreePlan,
  id: string,
): OwnWorktree {
  const rival = runsAround(dir).find((loop) => loop.run.worktree?.branch === branch && isLive(loop));
  if (rival && isNamed)
    throw new InputError(`Run ${rival.run.id} is working on the branch ${branch}. Name another with --branch.`);
  const folder = worktreeFolderFor(repo, id);
  const isTaken = !isNamed && (exists || !!rival);
  return {
    folder,
    top: topWithin(folder, repo.top),
    branch: isTaken ? `${branch}-${id}` : branch,
    base,
    from,
    isNew: isTaken || !exists,
  };
}

/** Git lets a branch be checked out in one place only. The files stay as they are. */
export async function releaseBranch(holder: Loop | undefined): Promise<void> {
  const repo = holder?.main.repo;
  if (!repo || (await currentBranch(repo)) !== holder.run.worktree?.branch) return;
  await git(repo, ["update-ref", "--no-deref", "HEAD", await headOf(repo)]);
  holder.record({ type: "branch-released" });
}

/** Puts the run's own worktree on its branch, ready for work. */
export async function openOwnWorktree(loop: Loop, { branch, base }: OwnWorktree): Promise<void> {
  const { homeRepo: home, main } = loop;
  if (!home) throw new InputError(`There is no repository at ${loop.home} any more. Start a new run.`);
  if (!(await branchExists(home, branch))) {
    await git(home, ["branch", "--no-track", branch, loop.run.delivered?.head ?? base]);
    loop.undoSteps?.push(() => git(home, ["branch", "-D", branch]));
  }
  if (!holdsWork(main)) loop.undoSteps?.push(() => deleteWorktreeFolders(main));
  await openWorktree(main, `refs/heads/${branch}`, async () => {
    await takeBranchBack(loop, branch);
    if (loop.run.resumedBy !== "ci") loop.notice(`Working in ${main.dir}, on the branch ${branch}`);
  });
  if (loop.run.iteration) return;
  await requireCommitsWork(main);
  // What they name may be among the user's uncommitted files.
  await validateGates(main, loop.settings);
}
