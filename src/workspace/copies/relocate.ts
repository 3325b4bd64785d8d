import { readFileSync, readlinkSync, statSync, symlinkSync, unlinkSync, utimesSync } from "node:fs";
import { dirname, resolve } from "node:path";
import { writeAtomic } from "../../common/files.ts";
import { MB } from "../../common/limits.ts";
import { escapeRegExp } from "../../common/text.ts";

/** Folders, each with the one that takes its place. */
export type Moves = readonly (readonly [from: string, to: string])[];

/** Where installers write the project's own path: scripts, editable installs and pnpm's state. */
const HOLDS_PATHS =
  /(^|[\\/])(\.?bin|Scripts)[\\/][^\\/]+$|\.(pth|egg-link)$|__editable__[^\\/]*\.py$|\.pnpm-workspace-state[^\\/]*$/;

/** Replaces each folder's path wherever it stands whole. */
export function mapPaths(text: string, moves: Moves): string {
  const present = moves.filter(([from]) => text.includes(from));
  if (!present.length) return text;
  // A worktree lies inside its main checkout, so the longest goes first.
  const folders = present.map(([from]) => escapeRegExp(from)).sort((a, b) => b.length - a.length);
  const targets = new Map(present);
  const whole = new RegExp(`(?<![\\w.-])(?:${folders.join("|")})(?![\\w.-])`, "g");
  return text.replace(whole, (folder) => targets.get(folder) ?? folder);
}

export function mayHoldPaths(path: string): boolean {
  return HOLDS_PATHS.test(path);
}

export function relocateText(copy: string, moves: Moves): void {
  const stats = statSync(copy);
  if (stats.size > MB) return;
  const bytes = readFileSync(copy);
  if (bytes.includes(0)) return;
  const text = bytes.toString();
  const mapped = mapPaths(text, moves);
  if (mapped === text) return;
  writeAtomic(copy, mapped, { durable: false });
  utimesSync(copy, stats.atime, stats.mtime);
}

/** Makes a copied link point at the copy of its target, or at the target itself if that is not copied. */
export function relocateLink(original: string, copy: string, moves: Moves): void {
  const text = readlinkSync(original);
  const target = mapPaths(resolve(dirname(original), text), moves);
  if (resolve(dirname(copy), text) === target) return;
  unlinkSync(copy);
  symlinkSync(target, copy, "junction");
}
