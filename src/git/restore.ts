import { readdirSync, rmdirSync } from "node:fs";
import { posix } from "node:path";
import { attempt } from "../common/errors.ts";
import { parentsOf, remove } from "../common/files.ts";
import { git, gitList, nulSeparated } from "./git.ts";
import type { Repo } from "./repo.ts";
import { addPaths, rawPath, readable, snapshotTree, statRaw } from "./snapshot.ts";

export interface RestoreRequest {
  tree: string;
  /** Raw paths that the tree leaves out on purpose; folders end in a slash. They are never deleted. */
  leftOut: string[];
  /** Paths to leave as they are. */
  keep?: string[];
  /** A scratch index file. */
  index: string;
  /** Gets a tree of the files as they are, with every path that will be touched, before any is. */
  save(tree: string): Promise<unknown>;
}

/** Makes the files match a tree. HEAD and the user's index are not touched. */
export async function restoreTree(
  repo: Repo,
  request: RestoreRequest,
): Promise<{ changed: number; skipped: string[] }> {
  const { tree, index, keep = [] } = request;
  const options = { index, encoding: "latin1" } as const;
  remove(index);
  const now = await snapshotTree(repo, index);
  const leftOut = new Set(request.leftOut);
  const wasLeftOut = (path: string) => leftOut.has(path) || parentsOf(path).some((dir) => leftOut.has(`${dir}/`));
  const skipped = new Set(now.skipped);
  const deletes: string[] = [];
  const writes: string[] = [];
  const inTheWay: string[] = [];
  const diff = await gitList(repo, ["diff-tree", "-r", "-z", "--no-renames", now.tree, tree], options);
  for (let at = 0; at < diff.length; at += 2) {
    const [change = "", path = ""] = diff.slice(at, at + 2);
    if (keep.includes(readable(path))) continue;
    if (/^:(\d+ )?160000/.test(change)) skipped.add(path);
    else if (change.endsWith("D")) {
      if (!wasLeftOut(path)) deletes.push(path);
    } else {
      const obstacles = obstaclesAt(repo, path);
      const isInRepository = (other: string) => other.split("/").includes(".git");
      if (obstacles.some((other) => isInRepository(other) || (other !== path && wasLeftOut(other)))) {
        skipped.add(path);
        continue;
      }
      skipped.delete(path);
      writes.push(path);
      for (const other of obstacles) inTheWay.push(other);
    }
  }
  await addPaths(repo, index, inTheWay);
  await request.save(await git(repo, ["write-tree"], options));

  // The ignore rules go back first: a newer file that they cover, such as .env, is not ours to delete.
  const rules = deletes.filter((path) => posix.basename(path) === ".gitignore");
  deleteFiles(repo, rules);
  await git(repo, ["read-tree", tree], options);
  await git(repo, ["checkout-index", "--force", "-z", "--stdin"], { ...options, input: nulSeparated(writes) });
  const gone = new Set([...inTheWay, ...rules]);
  const rest = deletes.filter((path) => !gone.has(path));
  const input = nulSeparated(rest.map((path) => `./${path}`));
  const ignored = new Set(await gitList(repo, ["check-ignore", "-z", "--stdin"], { ...options, input, accept: [1] }));
  deleteFiles(
    repo,
    rest.filter((path) => !ignored.has(`./${path}`)),
  );
  remove(index);
  return { changed: deletes.length - ignored.size + writes.length, skipped: [...skipped].map(readable) };
}

function deleteFiles(repo: Repo, paths: string[]): void {
  for (const path of paths) {
    remove(rawPath(repo, path));
    for (const dir of parentsOf(path)) attempt(() => rmdirSync(rawPath(repo, dir)));
  }
}

/** The files that writing this path would replace or remove. */
function obstaclesAt(repo: Repo, path: string): string[] {
  const blocking = parentsOf(path).findLast((dir) => statRaw(repo, dir)?.isDirectory() === false);
  return blocking ? [blocking] : filesUnder(repo, path);
}

function filesUnder(repo: Repo, path: string): string[] {
  const stats = statRaw(repo, path);
  if (!stats?.isDirectory()) return stats ? [path] : [];
  return readdirSync(rawPath(repo, path), "latin1").flatMap((name) => filesUnder(repo, `${path}/${name}`));
}
