import { chmodSync, mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { remove } from "../common/files.ts";
import { git } from "./git.ts";
import type { GitPath } from "./paths.ts";
import { onDisk, statOf, toText } from "./paths.ts";
import type { Repo } from "./repo.ts";
import { checkOut, obstaclesAt } from "./restore.ts";
import { addPaths } from "./snapshot.ts";
import { swapFiles } from "./swap.ts";
import { differences, pathsIn } from "./trees.ts";

/** A file's permissions and its size on the disk. */
export type FileMode = readonly [mode: number, size?: number];

export interface FileChange {
  from: string;
  to: string;
  fileModes: Map<GitPath, FileMode>;
  /** A folder of ours, which is emptied. */
  scratch: string;
}

/**
 * Changes the files from one tree to another: whole, or else not at all. It may be repeated after a crash, so a file that
 * is missing or done already is fine. One that is in neither state has been edited since: it stays, and is returned.
 */
export async function applyChange(repo: Repo, { from, to, fileModes, scratch }: FileChange): Promise<GitPath[]> {
  const wanted = await differences(repo, from, to);
  if (!wanted.size) return [];
  const index = join(scratch, "index");
  remove(scratch);
  mkdirSync(scratch, { recursive: true });
  const present = new Set([...wanted.keys()].filter((path) => isFileAt(repo, path)));
  await git(repo, ["read-tree", from], { index });
  await addPaths(repo, index, [...present]);
  const moved = await differences(repo, from, await git(repo, ["write-tree"], { index }));

  const deletes = [...present].filter((path) => !wanted.get(path)?.after && !moved.has(path));
  const twins = await twinsOf(repo, to, deletes);
  const due = [...wanted].filter(([path, { after }]) => after && !moved.has(path)).map(([path]) => path);
  const replaced = new Set([...deletes, ...due.filter((path) => present.has(path))]);
  const isFree = (path: GitPath) => obstaclesAt(repo, path).every((other) => replaced.has(other));
  const writes = new Set([...due.filter(isFree), ...twins]);

  // Filters can fail, so every file is made before any is moved.
  const staging = { ...repo, top: join(scratch, "files") };
  await git(repo, ["read-tree", to], { index });
  await checkOut(repo, index, staging.top, [...writes]);
  for (const path of writes) giveMode(repo, staging, path, fileModes.get(path));
  swapFiles(repo, staging, { remove: [...replaced], put: [...writes], bin: join(scratch, "old") });
  remove(scratch);
  const isDone = (path: GitPath) => moved.get(path)?.after?.id === wanted.get(path)?.after?.id;
  return [...due, ...moved.keys()].filter((path) => !writes.has(path) && !isDone(path));
}

function isFileAt(repo: Repo, path: GitPath): boolean {
  return statOf(repo, path)?.isDirectory() === false && obstaclesAt(repo, path)[0] === path;
}

/** On a disk that ignores case, deleting src/a deletes Src/a too, which must then be written again. */
async function twinsOf(repo: Repo, tree: string, deletes: GitPath[]): Promise<GitPath[]> {
  if (!deletes.length) return [];
  const folded = (path: GitPath) => toText(path).normalize().toLowerCase();
  const doomed = new Set(deletes.map(folded));
  return (await pathsIn(repo, tree)).filter((path) => doomed.has(folded(path)) && statOf(repo, path));
}

/** With no mode noted, a file keeps the permissions that it has now. */
function giveMode(repo: Repo, staging: Repo, path: GitPath, noted?: FileMode): void {
  const made = statOf(staging, path);
  if (!made?.isFile()) return;
  const file = onDisk(staging, path);
  const current = statOf(repo, path);
  const [mode = current?.isFile() ? current.mode : made.mode, size = made.size] = noted ?? [];
  if (size !== made.size) {
    const unix = readFileSync(file, "latin1").replaceAll("\r\n", "\n");
    const original = [unix, unix.replaceAll("\n", "\r\n")].find((text) => text.length === size);
    if (original !== undefined) writeFileSync(file, original, "latin1");
  }
  const runs = (each: number) => !!(each & 0o100);
  if (runs(mode) === runs(made.mode)) chmodSync(file, mode & 0o777);
}
