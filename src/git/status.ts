import { isLitter } from "../common/platform.ts";
import { gitList, gitPaths } from "./git.ts";
import type { GitPath } from "./paths.ts";
import { fromBytes, toText } from "./paths.ts";
import type { Repo } from "./repo.ts";

/** What git sees beside the last commit. A folder is listed only if a rule ignores it whole, or it is a repository. */
export interface Uncommitted {
  /** Files of the index or of the last commit that differ. */
  changed: GitPath[];
  untracked: GitPath[];
  ignored: GitPath[];
}

const STATUS = ["status", "--porcelain", "-z", "-uall", "--no-renames", "--ignore-submodules=dirty"];

export async function listUncommitted(repo: Repo): Promise<Uncommitted> {
  const found: Uncommitted = { changed: [], untracked: [], ignored: [] };
  for (const entry of await gitList(repo, [...STATUS, "--ignored=matching"], { encoding: "latin1" })) {
    const path = fromBytes(entry.slice(3));
    if (entry.startsWith("!!")) found.ignored.push(path);
    else if (entry.startsWith("??")) found.untracked.push(path);
    else found.changed.push(path);
  }
  return found;
}

/** Paths with uncommitted changes, untracked ones included. */
export async function dirtyPaths(repo: Repo): Promise<GitPath[]> {
  const { changed, untracked } = await listUncommitted(repo);
  return [...changed, ...untracked.filter((path) => !isLitter(toText(path)))];
}

/** Every file that is tracked, or untracked and not ignored, as text. */
export function visibleFiles(repo: Repo): Promise<string[]> {
  return gitList(repo, ["ls-files", "-z", "--cached", "--others", "--exclude-standard"]);
}

/** Paths where the index differs from a commit. */
export function stagedPaths(repo: Repo, commit: string, ...filters: string[]): Promise<GitPath[]> {
  return gitPaths(repo, ["diff-index", "--cached", "-z", "--name-only", ...filters, commit]);
}

/** Tracked files whose changes git has been told not to see: assume-unchanged and skip-worktree. */
export async function hiddenPaths(repo: Repo, index?: string): Promise<GitPath[]> {
  return (await listIndex(repo, index)).hidden;
}

export async function listIndex(repo: Repo, index?: string): Promise<{ all: GitPath[]; hidden: GitPath[] }> {
  const entries = await gitList(repo, ["ls-files", "-v", "-z"], { index, encoding: "latin1" });
  const pathOf = (entry: string) => fromBytes(entry.slice(2));
  return { all: entries.map(pathOf), hidden: entries.filter((entry) => /^[a-zS]/.test(entry)).map(pathOf) };
}
