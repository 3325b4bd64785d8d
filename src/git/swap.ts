import { copyFileSync, lstatSync, mkdirSync, readlinkSync, rmdirSync, symlinkSync, unlinkSync } from "node:fs";
import { join, sep } from "node:path";
import { codeOf, orUndefined } from "../common/errors.ts";
import { remove, rename } from "../common/files.ts";
import type { GitPath } from "./paths.ts";
import { foldersAbove, onDisk } from "./paths.ts";
import type { Repo } from "./repo.ts";

export interface Swap {
  /** Paths of files to take out of the work tree. */
  remove: GitPath[];
  /** Paths of files to move into it, from the staging folder. */
  put: GitPath[];
  /** Where those that are taken out wait until all is done. */
  bin: string;
}

/** Replaces files all together. If one cannot be moved, those before it are moved back. */
export function swapFiles(repo: Repo, staging: Repo, swap: Swap): void {
  const moved: [from: Buffer, to: Buffer][] = [];
  const move = (from: Buffer, to: Buffer) => {
    moveFile(from, to);
    moved.push([from, to]);
  };
  mkdirSync(swap.bin, { recursive: true });
  try {
    // Out before in: on a disk that ignores case, a new name may be an old one.
    for (const [at, path] of swap.remove.entries()) {
      try {
        move(onDisk(repo, path), Buffer.from(join(swap.bin, String(at))));
      } catch (error) {
        // It has gone already, under its other spelling.
        if (codeOf(error) !== "ENOENT") throw error;
      }
    }
    const needed = new Set(swap.put.flatMap(foldersAbove));
    for (const folder of swap.remove.flatMap(foldersAbove)) {
      if (!needed.has(folder)) orUndefined(() => rmdirSync(onDisk(repo, folder)));
    }
    for (const path of swap.put) move(onDisk(staging, path), onDisk(repo, path));
  } catch (error) {
    for (const [from, to] of moved.toReversed()) moveFile(to, from);
    throw error;
  }
}

export function moveFile(from: Buffer, to: Buffer): void {
  mkdirSync(to.subarray(0, Math.max(to.lastIndexOf("/"), to.lastIndexOf(sep))), { recursive: true });
  // Only empty folders can be left there.
  if (lstatSync(to, { throwIfNoEntry: false })?.isDirectory()) remove(to);
  try {
    rename(from, to);
  } catch (error) {
    // A worktree may be on another disk than its repository.
    if (codeOf(error) !== "EXDEV") throw error;
    if (lstatSync(from).isSymbolicLink()) symlinkSync(readlinkSync(from, "buffer"), to);
    else copyFileSync(from, to);
    unlinkSync(from);
  }
}
