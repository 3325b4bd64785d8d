import { cpSync, lstatSync, mkdirSync } from "node:fs";
import { basename, dirname } from "node:path";
import * as z from "zod/mini";
import { orUndefined } from "../../common/errors.ts";
import { clearWayTo, leadsOut, pathFrom, readJson, remove, writeAtomic } from "../../common/files.ts";
import { LIMITS } from "../../common/limits.ts";
import { WINDOWS } from "../../common/platform.ts";
import { spawnCommand } from "../../process/spawn.ts";
import type { Contents, Listing } from "./listing.ts";
import { compare, FOLDER, listUnder } from "./listing.ts";
import { type Moves, mayHoldPaths, relocateLink, relocateText } from "./relocate.ts";

/** Past this many changed files, one copy of the whole is sooner done. */
const MOST_SINGLE_COPIES = 2000;

/** A list's tens of thousands of items are only compared, so they need no check. */
const list = <T>() => z.custom<T[]>(Array.isArray);
/** For each copy, by its path, what its source held when it was made. */
const MANIFEST = z.record(
  z.string(),
  z.object({ names: list<string>(), sizes: list<number>(), times: list<number>() }),
);

interface Entry {
  source: string;
  copy: string;
  /** Any of its text may have the project's path, as a build's or a .env does. In dependencies only a few files do. */
  mayNameProject?: boolean;
}

export interface Mirroring {
  entries: Entry[];
  moves: Moves;
  /** A folder of ours that holds every copy. */
  within: string;
  /** A file that remembers what was copied. */
  manifest: string;
  signal: AbortSignal;
}

/** Brings copies up to date with their sources, within the size limit. Returns the sources that did not fit. */
export async function mirror({ entries, moves, within, manifest, signal }: Mirroring): Promise<string[]> {
  const before = readJson(manifest, MANIFEST) ?? {};
  // If this is cut short, the next time begins afresh.
  remove(manifest);
  const after: Record<string, Contents> = {};
  const tooLarge: string[] = [];
  let room: number = LIMITS.ignoredCopy;
  for (const copy of Object.keys(before)) {
    if (!entries.some((entry) => entry.copy === copy) && !leadsOut(within, pathFrom(within, copy))) remove(copy);
  }
  for (const entry of entries) {
    const { source, copy } = entry;
    // An earlier tree, or a check, may have left a link there.
    clearWayTo(within, pathFrom(within, copy));
    const listing = listUnder(source, room);
    if (!listing) {
      remove(copy);
      tooLarge.push(source);
      continue;
    }
    room -= listing.bytes;
    const known = lstatSync(copy, { throwIfNoEntry: false })?.isSymbolicLink() === false ? before[copy] : undefined;
    relocate(entry, await update(source, copy, listing, known, signal), listing, moves);
    after[copy] = listing.contents;
  }
  writeAtomic(manifest, JSON.stringify(after), { durable: false });
  return tooLarge;
}

/** Returns the places in the listing of what it copied. */
async function update(
  source: string,
  copy: string,
  listing: Listing,
  known: Contents | undefined,
  signal: AbortSignal,
): Promise<number[]> {
  const { names, sizes } = listing.contents;
  const { changed, gone } = compare(known, listing.contents);
  if (sizes[0] === FOLDER && (!known || changed.length > MOST_SINGLE_COPIES)) {
    await copyFolder(source, copy, signal);
    for (const name of listing.notCopied) remove(copy + name);
    return [...names.keys()];
  }
  const isWithin = (name = "") => !name || !leadsOut(copy, name.slice(1));
  for (const name of gone.filter(isWithin)) orUndefined(() => remove(copy + name));
  for (const at of changed) {
    if (!isWithin(names[at])) clearWayTo(copy, pathFrom(copy, copy + names[at]));
    copyOne(source + names[at], copy + names[at], sizes[at] === FOLDER);
  }
  return changed;
}

/** A file may go, or be unreadable. If a check needs it, the unaltered tree fails there, and that is reported. */
function copyOne(source: string, copy: string, isFolder: boolean): void {
  orUndefined(() => {
    remove(copy);
    if (isFolder) mkdirSync(copy, { recursive: true });
    else cpSync(source, copy, AS_THEY_ARE);
  });
}

const AS_THEY_ARE = { recursive: true, preserveTimestamps: true, verbatimSymlinks: true };

/** A folder is never copied by links, through which a check would write into the project. */
async function copyFolder(source: string, copy: string, signal: AbortSignal): Promise<void> {
  remove(copy);
  mkdirSync(dirname(copy), { recursive: true });
  // cp is about three times as fast as Node, and clones where the file system can.
  const command = { file: "cp", args: ["-a", source, copy] };
  const exit = WINDOWS ? undefined : await spawnCommand(command, { cwd: dirname(copy), signal, onOutput() {} });
  signal.throwIfAborted();
  if (!exit || exit.missing) cpSync(source, copy, AS_THEY_ARE);
}

function relocate(
  { source, copy, mayNameProject }: Entry,
  copied: number[],
  { links, contents }: Listing,
  moves: Moves,
): void {
  const own = basename(copy);
  for (const at of copied) {
    const name = contents.names[at];
    if (links.has(at)) orUndefined(() => relocateLink(source + name, copy + name, moves));
    else if (contents.sizes[at] !== FOLDER && (mayNameProject || mayHoldPaths(own + name)))
      orUndefined(() => relocateText(copy + name, moves));
  }
}
