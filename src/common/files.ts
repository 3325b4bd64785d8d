import * as fs from "node:fs";
import { basename, dirname, isAbsolute, join, posix, relative, resolve, sep } from "node:path";
import type { ZodMiniType } from "zod/mini";
import { type Decoded, decode } from "./encoding.ts";
import { codeOf, InputError, orUndefined } from "./errors.ts";
import { KB, MB } from "./limits.ts";
import { isLitter, WINDOWS } from "./platform.ts";

export const TEMP_SUFFIX = ".ralph-tmp";

const HELD_FOR_MS = 3000;

/** A large plan is read many times an iteration, and bytes compare much faster than they decode. */
let decodedLately: { bytes: Buffer; decoded: Decoded }[] = [];
let scratch = Buffer.alloc(0);

/** On Windows an editor, an indexer or a virus scanner may hold a file for a moment. */
export function patiently<T>(action: () => T): T {
  const held = ["EPERM", "EBUSY", ...(WINDOWS ? ["EACCES"] : [])];
  for (const deadline = Date.now() + HELD_FOR_MS; ; ) {
    try {
      return action();
    } catch (error) {
      if (!held.includes(codeOf(error) ?? "") || Date.now() > deadline) throw error;
      Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 25);
    }
  }
}

/** Reads a file that people write; undefined when it does not exist. */
export function readText(path: string, limit: number): Decoded | undefined {
  const stats = orUndefined(() => patiently(() => fs.statSync(path)));
  if (!stats) return undefined;
  if (!stats.isFile()) throw new InputError(`${path} is not a file. Name a text file.`);
  checkSize(path, stats.size, limit);
  try {
    return readDecoded(path, stats.size);
  } catch (error) {
    // Another process may have removed it just now.
    if (codeOf(error) === "ENOENT") return undefined;
    throw error;
  }
}

function readDecoded(path: string, size: number): Decoded {
  const known = decodedLately.find(({ bytes }) => bytes.length === size && holds(path, bytes));
  if (known) return known.decoded;
  const bytes = patiently(() => fs.readFileSync(path));
  const decoded = decode(bytes);
  decodedLately = [{ bytes, decoded }, ...decodedLately.slice(0, 3)];
  return decoded;
}

/** Through one buffer, since garbage makes every program slower to start. */
function holds(path: string, bytes: Buffer): boolean {
  if (scratch.length <= bytes.length) scratch = Buffer.allocUnsafe(bytes.length + KB);
  return readInto(scratch, path, 0).equals(bytes);
}

export function checkSize(what: string, size: number, limit: number): void {
  const shown = limit >= MB ? `${limit / MB} MB` : `${limit / KB} KB`;
  if (size > limit) throw new InputError(`${what} is over the limit of ${shown}. Shorten it or split it.`);
}

export function readIfThere(path: string): string | undefined {
  return orUndefined(() => patiently(() => fs.readFileSync(path, "utf8")));
}

/** Undefined if the file is missing, or is not as the schema says. */
export function readJson<T>(path: string, schema: ZodMiniType<T>): T | undefined {
  return schema.safeParse(readUncheckedJson(path)).data;
}

/** For our own files that every stop of the hook reads, where checking would cost too much. */
export function readUncheckedJson<T>(path: string): T | undefined {
  return orUndefined(() => JSON.parse(decode(patiently(() => fs.readFileSync(path))).text) as T);
}

/** Up to `length` bytes from `start`, which counts from the end when negative. */
export function readSlice(path: string, start: number, length: number): Buffer {
  return readInto(Buffer.allocUnsafe(length), path, start);
}

function readInto(buffer: Buffer, path: string, start: number): Buffer {
  const fd = patiently(() => fs.openSync(path, "r"));
  try {
    const from = start < 0 ? Math.max(0, fs.fstatSync(fd).size + start) : start;
    return buffer.subarray(0, fs.readSync(fd, buffer, 0, buffer.length, from));
  } finally {
    fs.closeSync(fd);
  }
}

export function sizeOf(path: string): number {
  return orUndefined(() => fs.statSync(path).size) ?? 0;
}

/** Differs after any write to the file; undefined when it does not exist. */
export function stampOf(path: fs.PathLike): string | undefined {
  const stats = orUndefined(() => fs.statSync(path, { bigint: true }));
  return stats && `${stats.size}:${stats.ino}:${stats.mtimeNs}:${stats.ctimeNs}`;
}

export function listFolder(path: string): string[] {
  return orUndefined(() => fs.readdirSync(path).filter((name) => !isLitter(name))) ?? [];
}

/**
 * Replaces a file whole or not at all, even on a full disk. The temporary name is fixed, so that git
 * can be told to ignore what a crash leaves behind.
 */
export function writeAtomic(path: string, content: string | Buffer, { durable = true } = {}): void {
  const target = orUndefined(() => fs.realpathSync.native(path)) ?? path;
  const temp = join(dirname(target), `.${basename(target)}${TEMP_SUFFIX}`);
  const mode = orUndefined(() => fs.statSync(target).mode);
  fs.mkdirSync(dirname(target), { recursive: true });
  remove(temp);
  try {
    patiently(() => fs.writeFileSync(temp, content, { flag: "wx", flush: durable, mode }));
    rename(temp, target);
  } catch (error) {
    remove(temp);
    throw error;
  }
}

export function remove(path: string | Buffer): void {
  patiently(() => fs.lstatSync(path, { throwIfNoEntry: false }) && fs.rmSync(path, { recursive: true, force: true }));
}

export function rename(from: fs.PathLike, to: fs.PathLike): void {
  patiently(() => fs.renameSync(from, to));
}

export function appendToFile(path: string, content: string | Buffer): void {
  patiently(() => fs.appendFileSync(path, content));
}

export function removeIfEmpty(folder: string): void {
  orUndefined(() => fs.readdirSync(folder).every(isLitter) && remove(folder));
}

/** One name for a folder, through any link and with either case of drive letter. */
export function realFolder(path: string): string {
  const real = orUndefined(() => fs.realpathSync(path));
  if (real) return real.replace(/^[a-z]:/, (drive) => drive.toUpperCase());
  return dirname(path) === path ? path : join(realFolder(dirname(path)), basename(path));
}

/** A path that a user gave from a folder. It may reach that folder by another name, as with /tmp on macOS. */
export function pathIn(dir: string, given: string): string {
  const path = resolve(dir, given);
  if (isInside(dir, path)) return join(dir, relative(dir, path));
  return join(realFolder(dirname(path)), basename(path));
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
  return parent === "." || parent === path ? [] : [parent, ...parentsOf(parent)];
}

/** Whether a relative path, by a link among the folders above it, is really outside its folder. */
export function leadsOut(folder: string, path: string): boolean {
  return !isInside(realFolder(folder), realFolder(dirname(join(folder, path))));
}

/** In a folder of ours: removes any link or file that stands in place of a folder above a path. Returns the whole path. */
export function clearWayTo(folder: string, path: string): string {
  for (const parent of parentsOf(path).toReversed()) {
    if (fs.lstatSync(join(folder, parent), { throwIfNoEntry: false })?.isDirectory() === false)
      remove(join(folder, parent));
  }
  return join(folder, path);
}

/** Writes a file in a folder of ours. A link there is replaced, and never written through. */
export function writeWithin(folder: string, path: string, content: string | Buffer): void {
  const full = clearWayTo(folder, path);
  if (fs.lstatSync(full, { throwIfNoEntry: false })?.isFile() === false) remove(full);
  writeAtomic(full, content, { durable: false });
}
