import { isBranchName } from "../git/history.ts";
import { deleteWorktree } from "../workspace/worktrees/delete.ts";
import { removeWorktree } from "../workspace/worktrees/remove.ts";

// --worktree: the run has a checkout and a branch of its own, and the user's never change.

import { existsSync, mkdirSync } from "node:fs";
import { join } from "node:path";
import { InputError } from "../common/errors.ts";
import { remove } from "../common/files.ts";
import { oneLine, slug } from "../common/text.ts";
import { validateGates } from "../gates/load.ts";
import { git, unlessRefused } from "../git/git.ts";
import { branchExists, checkedOutIn, currentBranch, headOf, tipOf } from "../git/history.ts";
import type { Repo } from "../git/repo.ts";
import { addWorktree, reattach } from "../git/worktrees.ts";
import { keepsStateFile, type OwnWorktree } from "../state/events.ts";
import type { Loop } from "../store/loop.ts";
import { currentStatus, isLive, runsAround } from "../store/runs.ts";
import { requireCommitsWork } from "../workspace/commits/git-job.ts";
import { topWithin, worktreeFolderFor } from "../workspace/places.ts";
import { repoOf, requireIdentity } from "../workspace/repo.ts";
import { prepareWorktree } from "../workspace/worktrees/prepare.ts";

/** Words that say nothing in a branch's name. */
const FILLERS = /^(a|an|the|to|of|in|on|for|and|please)$/;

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
  const exists = await branchExists(repo, branch);
  const plan = { repo, branch, exists, isNamed: !!named, base: head, from: await currentBranch(repo) };
  if (!named || !exists) return plan;

  const holder = await finishedHolderOf(repo, branch, "or name another with --branch");
  return { ...plan, base: await tipOf(repo, branch), holder };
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
  const repo = repoOf(loop);
  if ((await currentBranch(repo)) === branch) return;
  await releaseBranch({ holder: await finishedHolderOf(repo, branch, "and try again") });
  await unlessRefused(git(repo, ["switch", "--quiet", "--no-overwrite-ignore", branch]));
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

export async function releaseBranch({ holder }: Pick<WorktreePlan, "holder">): Promise<void> {
  if (holder?.repo) await git(holder.repo, ["update-ref", "--no-deref", "HEAD", await headOf(holder.repo)]);
}

/** Makes the worktree or finds it again, on its branch and ready for work. */
export async function openOwnWorktree(loop: Loop, worktree: OwnWorktree): Promise<void> {
  const { homeRepo: home } = loop;
  if (!home) throw new InputError(`There is no repository at ${loop.home} any more. Start a new run.`);
  const { top, branch, base } = worktree;
  // Before the first iteration it holds no work, and a crash may have left it half made.
  const hasWork = loop.run.iteration > 0 && existsSync(top);
  if (!(await branchExists(home, branch))) {
    await git(home, ["branch", "--no-track", branch, loop.run.delivered?.head ?? base]);
    loop.undoSteps?.push(() => git(home, ["branch", "-D", branch]));
  }
  if (hasWork) await reattach(home, top, `refs/heads/${branch}`);
  else {
    await removeWorktree(loop, "");
    await addWorktree(home, top, `refs/heads/${branch}`);
    loop.undoSteps?.push(() => deleteWorktree(loop, "", []));
  }
  loop.forgetRepo();
  const repo = repoOf(loop);
  mkdirSync(loop.dir, { recursive: true });
  // A crash leaves its lock behind, and nothing else works here.
  remove(join(repo.gitDir, "index.lock"));

  await takeBranchBack(loop, branch);
  loop.notice(`Working in ${loop.dir}, on the branch ${branch}`);
  await prepareWorktree(loop, home, hasWork);
  if (loop.run.iteration) return;
  await requireCommitsWork(loop);
  // What they name may be among the user's uncommitted files.
  await validateGates(loop, loop.settings);
}
