import { chmodSync, mkdirSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join, posix } from "node:path";
import { parentsOf, remove, withinAny } from "../common/files.ts";
import { git, gitList, nulSeparated } from "./git.ts";
import type { Repo } from "./repo.ts";
import { addPaths, rawPath, readable, snapshotTree, statRaw, type Withhold } from "./snapshot.ts";
import { swapFiles } from "./swap.ts";
import { differences, SUBMODULE_MODE } from "./trees.ts";

/** A file's permissions and its size on the disk. */
export type FileForm = readonly [mode: number, size?: number];

export interface RestoreRequest {
  tree: string;
  /** Raw paths that the tree leaves out on purpose; folders end in a slash. They are never deleted. */
  leftOut: string[];
  /** The raw paths to restore. The rest stay as they are. */
  only(path: string): boolean;
  withhold: Withhold;
  forms: Map<string, FileForm>;
  /** A folder of ours, which is emptied. */
  scratch: string;
}

/** What it would take to make the files match a tree. Paths are raw. */
export interface Restoration extends RestoreRequest {
  /** The files as they are, with every path that would be touched. */
  present: string;
  ignored: string[];
  writes: string[];
  deletes: string[];
  /** What stands where a file must go. */
  inTheWay: string[];
  /** Nested repositories and huge files. */
  skipped: string[];
  /** Files that cannot be written without harm to one of those. */
  blocked: string[];
}

/** It changes nothing. */
export async function planRestoration(repo: Repo, request: RestoreRequest): Promise<Restoration> {
  const index = join(request.scratch, "index");
  remove(request.scratch);
  const now = await snapshotTree(repo, index, request.withhold);
  const wasLeftOut = withinAny(request.leftOut);
  const skipped = new Set(now.skipped);
  const writes: string[] = [];
  const deletes: string[] = [];
  const inTheWay: string[] = [];
  const blocked: string[] = [];
  for (const [path, { before, after }] of await differences(repo, now.tree, request.tree)) {
    if (!request.only(path)) continue;
    if ([before?.mode, after?.mode].includes(SUBMODULE_MODE)) skipped.add(path);
    else if (!after) {
      if (!wasLeftOut(path)) deletes.push(path);
    } else {
      const obstacles = obstaclesAt(repo, path);
      const mustStay = (other: string) => other.split("/").includes(".git") || (other !== path && wasLeftOut(other));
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
  const listed = await gitList(repo, ["ls-files", "-z"], { index, encoding: "latin1" });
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

async function checkOut(repo: Repo, index: string, folder: string, paths: string[]): Promise<void> {
  mkdirSync(folder, { recursive: true });
  const args = ["checkout-index", "--force", `--prefix=${folder}/`, "-z", "--stdin"];
  await git(repo, args, { index, encoding: "latin1", input: nulSeparated(paths) });
}

/** A newer file that the restored ignore rules cover, such as .env, is not ours to delete. */
async function ignoredOnceRestored(
  repo: Repo,
  scratch: string,
  listed: string[],
  paths: string[],
): Promise<Set<string>> {
  if (!paths.length) return new Set();
  const [index, top] = [join(scratch, "index"), join(scratch, "rules")];
  await checkOut(
    repo,
    index,
    top,
    listed.filter((path) => posix.basename(path) === ".gitignore"),
  );
  const options = { index, encoding: "latin1", input: nulSeparated(paths.map((path) => `./${path}`)) } as const;
  const ignored = await gitList({ ...repo, top }, ["check-ignore", "--no-index", "-z", "--stdin"], {
    ...options,
    accept: [1],
  });
  return new Set(ignored.map((path) => path.slice(2)));
}

/** On a disk that ignores case, deleting src/a deletes Src/a too, which must then be written again. */
function sameFiles(repo: Repo, wanted: string[], deletes: string[]): string[] {
  const folded = (path: string) => readable(path).normalize().toLowerCase();
  const doomed = new Set(deletes.map(folded));
  return wanted.filter((path) => doomed.has(folded(path)) && statRaw(repo, path));
}

/** With no form noted, a file keeps the permissions that it has now. */
function giveForm(repo: Repo, staging: Repo, path: string, form?: FileForm): void {
  const made = statRaw(staging, path);
  if (!made?.isFile()) return;
  const file = rawPath(staging, path);
  const current = statRaw(repo, path);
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
function obstaclesAt(repo: Repo, path: string): string[] {
  const blocking = parentsOf(path).findLast((dir) => statRaw(repo, dir)?.isDirectory() === false);
  return blocking ? [blocking] : filesUnder(repo, path);
}

function filesUnder(repo: Repo, path: string): string[] {
  const stats = statRaw(repo, path);
  if (!stats?.isDirectory()) return stats ? [path] : [];
  return readdirSync(rawPath(repo, path), "latin1").flatMap((name) => filesUnder(repo, `${path}/${name}`));
}
