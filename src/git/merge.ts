import { gitPaths, unlessRefused } from "./git.ts";
import { bytesOf, type GitPath } from "./paths.ts";
import type { Repo } from "./repo.ts";

export interface TrialMerge {
  /** With markers in the files that conflict. */
  tree: string;
  conflicts: GitPath[];
}

/** Merges two refs without touching a file. Undefined if git will not: before 2.38, or with no common history. */
export async function tryMerge(repo: Repo, ours: string, theirs: string): Promise<TrialMerge | undefined> {
  const args = ["merge-tree", "--write-tree", "-z", "--name-only", "--no-messages", ours, theirs];
  const [tree, ...conflicts] = (await unlessRefused(gitPaths(repo, args, { accept: [1] }))) ?? [];
  return tree && { tree: bytesOf(tree), conflicts: [...new Set(conflicts)] };
}
