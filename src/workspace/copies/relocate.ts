import { readFileSync, readlinkSync, statSync, symlinkSync, unlinkSync, utimesSync } from "node:fs";
import { dirname, resolve } from "node:path";
import { readSlice, writeAtomic } from "../../common/files.ts";
import { KB, MB } from "../../common/limits.ts";
import { escapeRegExp } from "../../common/text.ts";

/** Folders, each with the one that takes its place. */
export type Moves = readonly (readonly [from: string, to: string])[];

/** Where installers write the project's own path: scripts, editable installs and pnpm's state. */
const HOLDS_PATHS =
  /(^|[\\/])(\.?bin|Scripts)[\\/][^\\/]+$|\.(pth|egg-link)$|__editable__[^\\/]*\.py$|direct_url\.json$|\.pnpm-workspace-state[^\\/]*$/;

const LARGEST_TEXT = 32 * MB;
/** A path as it is, and as a URL, make and ninja write it. */
const SPELLINGS = [
  (path: string) => path,
  encodeURI,
  (path: string) => path.replaceAll(" ", "\\ "),
  (path: string) => path.replaceAll(" ", "$ "),
];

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
  if (stats.size > LARGEST_TEXT || readSlice(copy, 0, 4 * KB).includes(0)) return;
  // As bytes, so that a file in any encoding comes back whole.
  const text = readFileSync(copy, "latin1");
  const spelled = SPELLINGS.flatMap((spell) =>
    moves.map(([from, to]) => [bytesAsText(spell(from)), bytesAsText(spell(to))] as const),
  );
  // Of two spellings that are alike, the plain one must win.
  const mapped = text.includes("\0") ? text : mapPaths(text, spelled.toReversed());
  if (mapped === text) return;
  writeAtomic(copy, Buffer.from(mapped, "latin1"), { durable: false });
  utimesSync(copy, stats.atime, stats.mtime);
}

function bytesAsText(text: string): string {
  return Buffer.from(text).toString("latin1");
}

/** Makes a copied link point at the copy of its target, or at the target itself if that is not copied. */
export function relocateLink(original: string, copy: string, moves: Moves): void {
  const text = readlinkSync(original);
  const target = mapPaths(resolve(dirname(original), text), moves);
  if (resolve(dirname(copy), text) === target) return;
  unlinkSync(copy);
  symlinkSync(target, copy, "junction");
}
