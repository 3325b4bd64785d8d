// Works out what it would take to give the files another tree's content. apply.ts carries it out.

import { mkdirSync } from "node:fs";
import { join } from "node:path";
import { remove } from "../common/files.ts";
import { git, gitList, gitPaths } from "./git.ts";
import type { GitPath } from "./paths.ts";
import { bytesOf, filesUnder, foldersAbove, fromBytes, statOf, toText, withinAny } from "./paths.ts";
import type { Repo } from "./repo.ts";
import type { Withhold } from "./snapshot.ts";
import { addPaths, snapshotTree } from "./snapshot.ts";
import type { StoredFile } from "./trees.ts";
import { differences, SUBMODULE_MODE, withFiles } from "./trees.ts";

export interface RestoreRequest {
  tree: string;
  /** Paths that the tree leaves out on purpose. They are never deleted. */
  leftOut: GitPath[];
  /** The paths to restore. The rest stay as they are. */
  only(path: GitPath): boolean;
  withhold: Withhold;
  /** A folder of ours, which is emptied. */
  scratch: string;
}

export interface Restoration {
  /** The files as they are, with every path that would be touched; and as they would be. */
  from: string;
  to: string;
  writes: GitPath[];
  deletes: GitPath[];
  /** Files that go only because they stand where another must be, such as ignored ones. `from` has them. */
  overwritten: GitPath[];
  ignored: GitPath[];
  /** Nested repositories and huge files. */
  unstorable: GitPath[];
  /** Files that cannot be written without harm to one of those, or to one that is left out. */
  blocked: GitPath[];
}

/** Planning changes no file. */
export async function planRestoration(repo: Repo, request: RestoreRequest): Promise<Restoration> {
  const index = join(request.scratch, "index");
  remove(request.scratch);
  const now = await snapshotTree(repo, index, request.withhold);
  const wasLeftOut = withinAny(request.leftOut);
  const skipped = new Set(now.leftOut.unstorable);
  const writes = new Map<GitPath, StoredFile>();
  const deletes: GitPath[] = [];
  const inTheWay: GitPath[] = [];
  const blocked: GitPath[] = [];
  for (const [path, { before, after }] of await differences(repo, now.tree, request.tree)) {
    if (!request.only(path)) continue;
    if ([before?.mode, after?.mode].includes(SUBMODULE_MODE)) skipped.add(path);
    else if (!after) {
      if (!wasLeftOut(path)) deletes.push(path);
    } else {
      const obstacles = obstaclesAt(repo, path);
      const mustStay = (other: GitPath) =>
        toText(other).split("/").includes(".git") || (other !== path && wasLeftOut(other));
      if (obstacles.some(mustStay)) blocked.push(path);
      else {
        skipped.delete(path);
        writes.set(path, after);
        for (const other of obstacles) inTheWay.push(other);
      }
    }
  }
  await addPaths(repo, index, inTheWay);
  const from = await git(repo, ["write-tree"], { index });
  const covered = await ignoredOnceRestored(repo, request, deletes);
  const doomed = deletes.filter((path) => !covered.has(path));
  const removals = [...doomed, ...inTheWay].map((path) => [path, undefined] as const);
  const to = await withFiles(repo, from, new Map([...removals, ...writes]));
  const unkept = await differences(repo, now.tree, from);
  const meant = new Set([...doomed, ...writes.keys()]);
  const overwritten = [...new Set(inTheWay)].filter((path) => unkept.has(path) || !meant.has(path));
  remove(request.scratch);
  return {
    from,
    to,
    writes: [...writes.keys()],
    deletes: doomed,
    overwritten,
    ignored: now.leftOut.ignored,
    unstorable: [...skipped],
    blocked,
  };
}

/** A newer file that the restored ignore rules cover, such as .env, is not ours to delete. */
async function ignoredOnceRestored(
  repo: Repo,
  { scratch, tree }: RestoreRequest,
  paths: GitPath[],
): Promise<Set<GitPath>> {
  if (!paths.length) return new Set();
  const [index, top] = [join(scratch, "index"), join(scratch, "rules")];
  await git(repo, ["read-tree", tree], { index });
  await checkOut(repo, index, top, await gitPaths(repo, ["ls-files", "-z", "--", ":(glob)**/.gitignore"], { index }));
  // With ./ before it, no name reads as a pathspec's magic.
  const options = { index, paths: paths.map((path) => fromBytes(`./${bytesOf(path)}`)), accept: [1] };
  const ignored = await gitList({ ...repo, top }, ["check-ignore", "--no-index", "-z", "--stdin"], options);
  return new Set(ignored.map((path) => fromBytes(path.slice(2))));
}

/** Writes some of an index's files into a folder of ours. */
export async function checkOut(repo: Repo, index: string, folder: string, paths: GitPath[]): Promise<void> {
  mkdirSync(folder, { recursive: true });
  await git(repo, ["checkout-index", "--force", `--prefix=${folder}/`, "-z", "--stdin"], { index, paths });
}

/** The files that writing this path would replace or remove. A link in place of a folder above it is one. */
export function obstaclesAt(repo: Repo, path: GitPath): GitPath[] {
  const blocking = foldersAbove(path).findLast((folder) => statOf(repo, folder)?.isDirectory() === false);
  return blocking ? [blocking] : filesUnder(repo, path);
}
