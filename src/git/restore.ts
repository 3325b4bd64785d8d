import { chmodSync, mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { join, posix } from "node:path";
import { remove } from "../common/files.ts";
import { git, gitList, gitPaths } from "./git.ts";
import type { GitPath } from "./paths.ts";
import { bytesOf, filesUnder, foldersAbove, fromBytes, onDisk, statOf, toText, withinAny } from "./paths.ts";
import type { Repo } from "./repo.ts";
import { addPaths, snapshotTree, type Withhold } from "./snapshot.ts";
import { swapFiles } from "./swap.ts";
import { differences, SUBMODULE_MODE } from "./trees.ts";

/** A file's permissions and its size on the disk. */
export type FileForm = readonly [mode: number, size?: number];

export interface RestoreRequest {
  tree: string;
  /** Paths that the tree leaves out on purpose; folders end in a slash. They are never deleted. */
  leftOut: GitPath[];
  /** The paths to restore. The rest stay as they are. */
  only(path: GitPath): boolean;
  withhold: Withhold;
  forms: Map<GitPath, FileForm>;
  /** A folder of ours, which is emptied. */
  scratch: string;
}

/** What it would take to make the files match a tree. */
export interface Restoration extends RestoreRequest {
  /** The files as they are, with every path that would be touched. */
  present: string;
  ignored: GitPath[];
  writes: GitPath[];
  deletes: GitPath[];
  /** What stands where a file must go. */
  inTheWay: GitPath[];
  /** Nested repositories and huge files. */
  skipped: GitPath[];
  /** Files that cannot be written without harm to one of those. */
  blocked: GitPath[];
}

/** It changes nothing. */
export async function planRestoration(repo: Repo, request: RestoreRequest): Promise<Restoration> {
  const index = join(request.scratch, "index");
  remove(request.scratch);
  const now = await snapshotTree(repo, index, request.withhold);
  const wasLeftOut = withinAny(request.leftOut);
  const skipped = new Set(now.skipped);
  const writes: GitPath[] = [];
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
        writes.push(path);
        for (const other of obstacles) inTheWay.push(other);
      }
    }
  }
  await addPaths(repo, index, inTheWay);
  const present = await git(repo, ["write-tree"], { index });

  await git(repo, ["read-tree", request.tree], { index });
  const listed = await gitPaths(repo, ["ls-files", "-z"], { index });
  const covered = await ignoredOnceRestored(repo, request.scratch, listed, deletes);
  const doomed = deletes.filter((path) => !covered.has(path));
  const rewrites = sameFiles(repo, listed, doomed).filter((path) => !writes.includes(path));
  const found = { present, ignored: now.ignored, inTheWay, blocked, skipped: [...skipped] };
  return { ...request, ...found, writes: [...writes, ...rewrites], deletes: doomed };
}

/** Carries it out whole, or else changes nothing. Save `present` first. HEAD and the user's index are not touched. */
export async function restore(repo: Repo, { scratch, writes, deletes, inTheWay, forms }: Restoration): Promise<void> {
  const index = join(scratch, "index");
  const staging = { ...repo, top: join(scratch, "files") };
  // Filters can fail, so every file is made before any is moved.
  await checkOut(repo, index, staging.top, writes);
  for (const path of writes) giveForm(repo, staging, path, forms.get(path));
  swapFiles(repo, staging, { remove: [...new Set([...deletes, ...inTheWay])], put: writes, bin: join(scratch, "old") });
  remove(scratch);
}

async function checkOut(repo: Repo, index: string, folder: string, paths: GitPath[]): Promise<void> {
  mkdirSync(folder, { recursive: true });
  const args = ["checkout-index", "--force", `--prefix=${folder}/`, "-z", "--stdin"];
  await git(repo, args, { index, paths });
}

/** A newer file that the restored ignore rules cover, such as .env, is not ours to delete. */
async function ignoredOnceRestored(
  repo: Repo,
  scratch: string,
  listed: GitPath[],
  paths: GitPath[],
): Promise<Set<GitPath>> {
  if (!paths.length) return new Set();
  const [index, top] = [join(scratch, "index"), join(scratch, "rules")];
  await checkOut(
    repo,
    index,
    top,
    listed.filter((path) => posix.basename(toText(path)) === ".gitignore"),
  );
  // With ./ before it, no name reads as a pathspec's magic.
  const options = { index, paths: paths.map((path) => fromBytes(`./${bytesOf(path)}`)), accept: [1] };
  const ignored = await gitList({ ...repo, top }, ["check-ignore", "--no-index", "-z", "--stdin"], options);
  return new Set(ignored.map((path) => fromBytes(path.slice(2))));
}

/** On a disk that ignores case, deleting src/a deletes Src/a too, which must then be written again. */
function sameFiles(repo: Repo, wanted: GitPath[], deletes: GitPath[]): GitPath[] {
  const folded = (path: GitPath) => toText(path).normalize().toLowerCase();
  const doomed = new Set(deletes.map(folded));
  return wanted.filter((path) => doomed.has(folded(path)) && statOf(repo, path));
}

/** With no form noted, a file keeps the permissions that it has now. */
function giveForm(repo: Repo, staging: Repo, path: GitPath, form?: FileForm): void {
  const made = statOf(staging, path);
  if (!made?.isFile()) return;
  const file = onDisk(staging, path);
  const current = statOf(repo, path);
  const [mode = current?.isFile() ? current.mode : made.mode, size = made.size] = form ?? [];
  if (size !== made.size) {
    const unix = readFileSync(file, "latin1").replaceAll("\r\n", "\n");
    const original = [unix, unix.replaceAll("\n", "\r\n")].find((text) => text.length === size);
    if (original !== undefined) writeFileSync(file, original, "latin1");
  }
  const runs = (each: number) => !!(each & 0o100);
  if (runs(mode) === runs(made.mode)) chmodSync(file, mode & 0o777);
}

/** The files that writing this path would replace or remove. */
function obstaclesAt(repo: Repo, path: GitPath): GitPath[] {
  const blocking = foldersAbove(path).findLast((dir) => statOf(repo, dir)?.isDirectory() === false);
  return blocking ? [blocking] : filesUnder(repo, path);
}
