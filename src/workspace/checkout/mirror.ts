import { cpSync, existsSync, lstatSync, mkdirSync } from "node:fs";
import { basename, dirname, sep } from "node:path";
import { attempt } from "../../common/errors.ts";
import { listFolder, readJson, remove, writeAtomic } from "../../common/files.ts";
import { LIMITS } from "../../common/limits.ts";
import { WINDOWS } from "../../common/platform.ts";
import { spawnCommand } from "../../process/spawn.ts";
import { type Moves, mayHoldPaths, relocateLink, relocateText } from "./relocate.ts";

/** Past this many changed files, one copy of the whole is sooner done. */
const MOST_SINGLE_COPIES = 2000;
const NOT_COPIED = ["__pycache__", ".git"];

/** What is under a path. Names are relative to it, and "" is the path itself. */
interface Listing {
  /** Differs when a file does. */
  stamps: Record<string, string>;
  links: string[];
  /** Caches of the original's code, and pointers to its repositories. */
  unwanted: string[];
  bytes: number;
}

/** For each copy, by its path, what its source held when it was made. */
type Manifest = Record<string, Listing["stamps"]>;

export interface Mirroring {
  entries: { source: string; copy: string }[];
  moves: Moves;
  /** A file that remembers what was copied. */
  manifest: string;
  signal: AbortSignal;
}

/** Brings copies up to date with their sources, within the size limit. Returns the sources that did not fit. */
export async function mirror({ entries, moves, manifest, signal }: Mirroring): Promise<string[]> {
  const before = readJson<Manifest>(manifest) ?? {};
  // If this is cut short, the next time begins afresh.
  remove(manifest);
  const after: Manifest = {};
  const leftOut: string[] = [];
  let room: number = LIMITS.ignoredCopy;
  for (const copy of Object.keys(before)) {
    if (!entries.some((entry) => entry.copy === copy)) remove(copy);
  }
  for (const { source, copy } of entries) {
    const listing = listUnder(source, room);
    if (!listing) {
      remove(copy);
      leftOut.push(source);
      continue;
    }
    room -= listing.bytes;
    const copied = await update(source, copy, listing, existsSync(copy) ? before[copy] : undefined, signal);
    relocate(source, copy, copied, listing, moves);
    after[copy] = listing.stamps;
  }
  writeAtomic(manifest, JSON.stringify(after), { durable: false });
  return leftOut;
}

/** Undefined as soon as it holds more than `room` bytes. */
function listUnder(source: string, room: number): Listing | undefined {
  const listing: Listing = { stamps: {}, links: [], unwanted: [], bytes: 0 };
  const names = [""];
  for (const name of names) {
    const stats = attempt(() => lstatSync(source + name));
    if (!stats) continue;
    if (stats.isDirectory()) {
      listing.stamps[name] = "folder";
      for (const child of listFolder(source + name)) {
        (NOT_COPIED.includes(child) ? listing.unwanted : names).push(name + sep + child);
      }
    } else if (stats.isFile() || stats.isSymbolicLink()) {
      listing.stamps[name] = `${stats.size}:${stats.ctimeMs}`;
      if (stats.isSymbolicLink()) listing.links.push(name);
      listing.bytes += stats.size;
      if (listing.bytes > room) return undefined;
    }
  }
  return listing;
}

/** Returns the names that it copied. */
async function update(
  source: string,
  copy: string,
  { stamps, unwanted }: Listing,
  known: Listing["stamps"] | undefined,
  signal: AbortSignal,
): Promise<string[]> {
  const names = Object.keys(stamps);
  const changed = known ? names.filter((name) => stamps[name] !== known[name]) : names;
  if (stamps[""] === "folder" && (!known || changed.length > MOST_SINGLE_COPIES)) {
    await copyFolder(source, copy, signal);
    for (const name of unwanted) remove(copy + name);
    return names;
  }
  for (const name of Object.keys(known ?? {})) {
    if (!(name in stamps)) attempt(() => remove(copy + name));
  }
  for (const name of changed) {
    // A file may go, or be unreadable. If a check needs it, the unaltered tree fails there, and that is reported.
    attempt(() => {
      remove(copy + name);
      if (stamps[name] === "folder") mkdirSync(copy + name, { recursive: true });
      else cpSync(source + name, copy + name, AS_THEY_ARE);
    });
  }
  return changed;
}

const AS_THEY_ARE = { recursive: true, preserveTimestamps: true, verbatimSymlinks: true };

/** Never by links, through which a check would write into the project. */
async function copyFolder(source: string, copy: string, signal: AbortSignal): Promise<void> {
  remove(copy);
  mkdirSync(dirname(copy), { recursive: true });
  // cp is about three times as fast as Node, and clones where the file system can.
  const command = { file: "cp", args: ["-a", source, copy] };
  const exit = WINDOWS ? undefined : await spawnCommand(command, { cwd: dirname(copy), signal, onOutput() {} });
  signal.throwIfAborted();
  if (!exit || exit.missing) cpSync(source, copy, AS_THEY_ARE);
}

function relocate(source: string, copy: string, names: string[], { links, stamps }: Listing, moves: Moves): void {
  const isLink = new Set(links);
  for (const name of names) {
    if (isLink.has(name)) attempt(() => relocateLink(source + name, copy + name, moves));
    else if (stamps[name] !== "folder" && mayHoldPaths(basename(copy) + name)) {
      attempt(() => relocateText(copy + name, moves));
    }
  }
}
