import type { Stats } from "node:fs";
import { lstatSync, readdirSync } from "node:fs";
import { join, sep } from "node:path";
import { orUndefined } from "../common/errors.ts";
import { parentsOf, pathFrom } from "../common/files.ts";
import { firstFew, oneLine } from "../common/text.ts";
import type { Repo } from "./repo.ts";

declare const BYTES: unique symbol;

/**
 * A path from the top of a work tree, as git has it: bytes, which need not be UTF-8. A folder ends in a slash. It is a
 * latin1 string underneath, so it can be a key, but the compiler lets no text function take it.
 */
export type GitPath = { readonly [BYTES]: true };

const NOT_ASCII = /[\x80-\uffff]/;

/** For a path that was read from git as latin1. */
export function fromBytes(bytes: string): GitPath {
  return bytes as unknown as GitPath;
}

/** For a path that will be written to git as latin1. */
export function bytesOf(path: GitPath): string {
  return path as unknown as string;
}

export function toText(path: GitPath): string {
  const bytes = bytesOf(path);
  return NOT_ASCII.test(bytes) ? Buffer.from(bytes, "latin1").toString() : bytes;
}

export function toGitPath(text: string): GitPath {
  return fromBytes(NOT_ASCII.test(text) ? Buffer.from(text).toString("latin1") : text);
}

export function gitPathOf({ top }: Pick<Repo, "top">, absolute: string): GitPath {
  return toGitPath(pathFrom(top, absolute));
}

/** As text, for comparing with paths that people gave. */
export function absolutePath({ top }: Pick<Repo, "top">, path: GitPath): string {
  return join(top, toText(path));
}

/** Byte for byte, for the file system. */
export function onDisk({ top }: Pick<Repo, "top">, path: GitPath): Buffer {
  return Buffer.concat([Buffer.from(top + sep), Buffer.from(bytesOf(path), "latin1")]);
}

export function statOf(repo: Pick<Repo, "top">, path: GitPath): Stats | undefined {
  return orUndefined(() => lstatSync(onDisk(repo, withoutSlash(path))));
}

export function isFolder(path: GitPath): boolean {
  return bytesOf(path).endsWith("/");
}

export function asFolder(path: GitPath): GitPath {
  return isFolder(path) ? path : fromBytes(`${bytesOf(path)}/`);
}

export function withoutSlash(path: GitPath): GitPath {
  return isFolder(path) ? fromBytes(bytesOf(path).slice(0, -1)) : path;
}

/** A path in a folder, from that folder. */
export function pathWithin(folder: GitPath, path: GitPath): GitPath {
  return fromBytes(bytesOf(path).slice(bytesOf(folder).length));
}

/** Nearest first, and with no slash. */
export function foldersAbove(path: GitPath): GitPath[] {
  return parentsOf(bytesOf(path)).map(fromBytes);
}

/** Whether a path is one of some, or lies in a folder among them. */
export function withinAny(paths: readonly GitPath[]): (path: GitPath) => boolean {
  const listed = new Set(paths);
  if (!listed.size) return () => false;
  return (path) => listed.has(path) || foldersAbove(path).some((folder) => listed.has(asFolder(folder)));
}

/** The files and links at a path or under it. No link is followed, and no folder that `skips` names is entered. */
export function filesUnder(repo: Pick<Repo, "top">, path: GitPath, skips?: (folder: GitPath) => boolean): GitPath[] {
  const stats = statOf(repo, path);
  if (!stats?.isDirectory()) return stats ? [withoutSlash(path)] : [];
  const folder = asFolder(path);
  if (skips?.(folder)) return [];
  const names = orUndefined(() => readdirSync(onDisk(repo, folder), "latin1")) ?? [];
  return names.flatMap((name) => filesUnder(repo, fromBytes(bytesOf(folder) + name), skips));
}

export function showPaths(paths: readonly GitPath[], most = 10): string {
  return oneLine(firstFew(paths.map(toText), most).join(", "), 100 * most);
}
