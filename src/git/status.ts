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
