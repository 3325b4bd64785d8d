import { lstatSync } from "node:fs";
import { sep } from "node:path";
import { orUndefined } from "../../common/errors.ts";
import { listFolder } from "../../common/files.ts";

const NOT_COPIED = ["__pycache__", ".git"];

/** In place of a size. */
export const FOLDER = -1;

/**
 * What is under a path. Names are relative to it, and "" is the path itself. Each claim reads and compares this for tens
 * of thousands of files, which is quickest as flat lists.
 */
export interface Contents {
  names: string[];
  sizes: number[];
  times: number[];
}

export interface Listing {
  contents: Contents;
  /** The places of the links in the lists. */
  links: Set<number>;
  /** Caches of the original's code, and pointers to its repositories. */
  notCopied: string[];
  bytes: number;
}

/** Lists a folder; undefined as soon as it holds more than `room` bytes. */
export function listUnder(source: string, room: number): Listing | undefined {
  const contents: Contents = { names: [], sizes: [], times: [] };
  const listing: Listing = { contents, links: new Set(), notCopied: [], bytes: 0 };
  const add = (name: string, size: number, time: number) => {
    contents.names.push(name);
    contents.sizes.push(size);
    contents.times.push(time);
  };
  const queue = [""];
  for (const name of queue) {
    const stats = orUndefined(() => lstatSync(source + name));
    if (stats?.isDirectory()) {
      add(name, FOLDER, 0);
      for (const child of listFolder(source + name)) {
        (NOT_COPIED.includes(child) ? listing.notCopied : queue).push(name + sep + child);
      }
    } else if (stats?.isFile() || stats?.isSymbolicLink()) {
      if (stats.isSymbolicLink()) listing.links.add(contents.names.length);
      add(name, stats.size, stats.ctimeMs);
      listing.bytes += stats.size;
      if (listing.bytes > room) return undefined;
    }
  }
  return listing;
}

/** The places in `now` of what is new or changed, and the names that are no more. */
export function compare(earlier: Contents | undefined, now: Contents): { changed: number[]; gone: string[] } {
  if (!earlier) return { changed: [...now.names.keys()], gone: [] };
  const isInPlace = (name: string, at: number) => name === now.names[at];
  const moved = new Map<string, number>();
  for (const [at, name] of earlier.names.entries()) if (!isInPlace(name, at)) moved.set(name, at);
  const changed: number[] = [];
  for (const [at, name] of now.names.entries()) {
    const was = name === earlier.names[at] ? at : (moved.get(name) ?? -1);
    if (was !== at) moved.delete(name);
    if (now.sizes[at] !== earlier.sizes[was] || now.times[at] !== earlier.times[was]) changed.push(at);
  }
  return { changed, gone: [...moved.keys()] };
}
