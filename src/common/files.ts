import * as fs from "node:fs";
import { basename, dirname, isAbsolute, join, posix, relative, sep } from "node:path";
import { type Decoded, decode } from "./encoding.ts";
import { attempt, InputError } from "./errors.ts";
import { KB, MB } from "./limits.ts";

export const TEMP_SUFFIX = ".ralph-tmp";

/** Reads a file that people write; undefined when it does not exist. */
export function readText(path: string, limit: number): Decoded | undefined {
  const stats = attempt(() => fs.statSync(path));
  if (!stats) return undefined;
  if (!stats.isFile()) throw new InputError(`${path} is not a file. Name a text file.`);
  checkSize(path, stats.size, limit);
  return decode(fs.readFileSync(path));
}

export function checkSize(what: string, size: number, limit: number): void {
  const shown = limit >= MB ? `${limit / MB} MB` : `${limit / KB} KB`;
  if (size > limit) throw new InputError(`${what} is over the limit of ${shown}. Shorten it or split it.`);
}

export function readIfThere(path: string): string | undefined {
  return attempt(() => fs.readFileSync(path, "utf8"));
}

export function readJson<T>(path: string): T | undefined {
  return attempt(() => JSON.parse(decode(fs.readFileSync(path)).text) as T);
}

/** Up to `length` bytes from `start`, which counts from the end when negative. */
export function readSlice(path: string, start: number, length: number): Buffer {
  const fd = fs.openSync(path, "r");
  try {
    const buffer = Buffer.allocUnsafe(length);
    const from = start < 0 ? Math.max(0, fs.fstatSync(fd).size + start) : start;
    return buffer.subarray(0, fs.readSync(fd, buffer, 0, length, from));
  } finally {
    fs.closeSync(fd);
  }
}

export function sizeOf(path: string): number {
  return attempt(() => fs.statSync(path).size) ?? 0;
}

/** Differs after any write to the file; undefined when it does not exist. */
export function stampOf(path: string): string | undefined {
  const stats = attempt(() => fs.statSync(path, { bigint: true }));
  return stats && `${stats.size}:${stats.ino}:${stats.mtimeNs}:${stats.ctimeNs}`;
}

export function listFolder(path: string): string[] {
  return attempt(() => fs.readdirSync(path)) ?? [];
}

/**
 * Replaces a file whole or not at all, even on a full disk. The temporary name is fixed, so that git
 * can be told to ignore what a crash leaves behind.
 */
export function writeAtomic(path: string, content: string | Buffer, { durable = true } = {}): void {
  const target = attempt(() => fs.realpathSync.native(path)) ?? path;
  const temp = join(dirname(target), `.${basename(target)}${TEMP_SUFFIX}`);
  const mode = attempt(() => fs.statSync(target).mode);
  fs.mkdirSync(dirname(target), { recursive: true });
  remove(temp);
  try {
    fs.writeFileSync(temp, content, { flag: "wx", flush: durable, mode });
    fs.renameSync(temp, target);
  } catch (error) {
    remove(temp);
    throw error;
  }
}

export function remove(path: string | Buffer): void {
  if (fs.lstatSync(path, { throwIfNoEntry: false })) fs.rmSync(path, { recursive: true, force: true });
}

/** The path from `base`, with forward slashes as git and globs have them. */
export function pathFrom(base: string, path: string): string {
  return relative(base, path).split(sep).join("/");
}

export function isInside(folder: string, path: string): boolean {
  const rest = pathFrom(folder, path);
  return !/^\.\.(\/|$)/.test(rest) && !isAbsolute(rest);
}

/** The folders above a relative path with forward slashes, nearest first. */
export function parentsOf(path: string): string[] {
  const parent = posix.dirname(path);
  return parent === "." ? [] : [parent, ...parentsOf(parent)];
}

/** Whether a relative path is one of some, or under one of them that ends in a slash. */
export function withinAny(paths: readonly string[]): (path: string) => boolean {
  const listed = new Set(paths);
  return (path) => listed.size > 0 && (listed.has(path) || parentsOf(path).some((folder) => listed.has(`${folder}/`)));
}
