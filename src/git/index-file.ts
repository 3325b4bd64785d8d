import { join } from "node:path";
import { orUndefined } from "../common/errors.ts";
import { readSlice } from "../common/files.ts";
import { listOnce } from "./answers.ts";
import type { GitPath } from "./paths.ts";
import { fromBytes } from "./paths.ts";
import type { Repo } from "./repo.ts";
import { takeFiles } from "./trees.ts";

export interface IndexListing {
  all: GitPath[];
  /** Files whose changes git has been told not to see: assume-unchanged and skip-worktree. */
  hidden: GitPath[];
  /** Whether it points to another repository anywhere. */
  hasPointers: boolean;
}

const HASH_BYTES = 20;

/** Of the user's index, or of another. */
export async function listIndex(repo: Repo, index = join(repo.gitDir, "index")): Promise<IndexListing> {
  const entries = await listOnce(repo, ["ls-files", "-v", "--stage", "-z"], hashOf(index), index);
  const pathOf = (entry: string) => fromBytes(entry.slice(entry.indexOf("\t") + 1));
  return {
    all: entries.map(pathOf),
    hidden: entries.filter((entry) => /^[a-zS]/.test(entry)).map(pathOf),
    hasPointers: entries.some((entry) => entry.startsWith("160000", 2)),
  };
}

/** A tree with the hidden files as another has them. Snapshots hold edits to those, and commits must not. */
export async function withHiddenFrom(repo: Repo, tree: string, source: string): Promise<string> {
  const hidden = new Set((await listIndex(repo)).hidden);
  return hidden.size ? takeFiles(repo, tree, source, (path) => hidden.has(path)) : tree;
}

/** Git ends an index with a hash of it, or with zeros where index.skipHash is set. */
function hashOf(index: string): string | undefined {
  const ending = orUndefined(() => readSlice(index, -HASH_BYTES, HASH_BYTES));
  return ending?.some(Boolean) ? ending.toString("hex") : undefined;
}
