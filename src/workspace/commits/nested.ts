import { listFolder } from "../../common/files.ts";
import { git, gitPaths } from "../../git/git.ts";
import { listIndex } from "../../git/index-file.ts";
import type { GitPath } from "../../git/paths.ts";
import { absolutePath, fromBytes, isFolder, showPaths } from "../../git/paths.ts";
import type { Repo } from "../../git/repo.ts";
import { hasOwnCommits, isRepository, repoAt, submodulesOf } from "../../git/submodules.ts";
import type { GateResult } from "../../state/events.ts";
import type { Checkout } from "../../store/checkout.ts";
import { leftOut } from "../checkpoints/take.ts";
import { ownershipOf } from "../ownership/rule.ts";
import { repoOf } from "../repo.ts";

/**
 * A commit holds only a pointer to another repository. So a story cannot land a new one; nor, from a worktree that will
 * be removed, a change to a submodule.
 */
export async function nestedRepositoryFault(checkout: Checkout, since: string): Promise<GateResult | undefined> {
  const repo = repoOf(checkout);
  const fault = (summary: string, detail: string) => ({ kind: "commit", name: "commit", ok: false, summary, detail });
  const submodules = submodulesOf(repo);
  const known = [...submodules, ...foundByStory(checkout)];

  const [untracked, pointers] = await Promise.all([untrackedRepositories(repo), changedPointers(checkout, since)]);
  const isWithheld = ownershipOf(checkout).isWithheld;
  const isNew = (path: GitPath) => !known.includes(path) && !isWithheld(path) && isRepository(repo, path);
  const fresh = [...new Set([...untracked, ...pointers])].filter(isNew);
  if (fresh.length) {
    const summary = `${showPaths(fresh)} has a git repository of its own, so its files would not be committed`;
    return fault(summary, "If the files belong to this project, remove the .git folder in it.");
  }
  if (!checkout.name) return undefined;

  const changed = new Set(pointers);
  for (const path of submodules) if (await holdsOwnWork(repo, path, since)) changed.add(path);
  if (!changed.size) return undefined;
  const summary = `the submodule ${showPaths([...changed])} has changed, and that cannot land from a worktree`;
  return fault(
    summary,
    "Undo that; or, if the story needs it, end with BLOCKED. It can then be done without --parallel.",
  );
}

/** The repositories that were there when the story began, and are no submodules. They are no part of its work. */
export function foundByStory(checkout: Checkout): GitPath[] {
  const repo = repoOf(checkout);
  const submodules = submodulesOf(repo);
  const paths = checkout.name ? [] : leftOut(checkout.loop, "story");
  return paths.filter((path) => isFolder(path) && !submodules.includes(path) && isRepository(repo, path));
}

/** Of some repositories, those that git neither tracks nor ignores. */
export async function untrackedAmong(repo: Repo, folders: GitPath[]): Promise<GitPath[]> {
  return folders.length ? (await untrackedRepositories(repo)).filter((path) => folders.includes(path)) : [];
}

async function untrackedRepositories(repo: Repo): Promise<GitPath[]> {
  // A folder that stands where a tracked file was is listed only as "killed".
  return (await gitPaths(repo, ["ls-files", "-z", "--others", "--killed", "--exclude-standard"])).filter(isFolder);
}

/** The repositories whose pointers differ from a commit's. One that is gone matters only in a story's worktree. */
async function changedPointers(checkout: Checkout, since: string): Promise<GitPath[]> {
  const repo = repoOf(checkout);
  if (!checkout.name && !(await listIndex(repo)).hasPointers) return [];
  const changes = await git(repo, ["diff-index", "--ignore-submodules=none", since], { encoding: "latin1" });
  return changes
    .split("\n")
    .filter((line) => /^:(\d+ )?160000 /.test(line))
    .map((line) => fromBytes(`${line.split("\t")[1]}/`));
}

/** Commits that only it has; or, if it was never checked out, any file. */
async function holdsOwnWork(repo: Repo, path: GitPath, since: string): Promise<boolean> {
  return repoAt(repo, path) ? hasOwnCommits(repo, path, since) : listFolder(absolutePath(repo, path)).length > 0;
}
