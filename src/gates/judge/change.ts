import { readFileSync, statSync } from "node:fs";
import { resolve } from "node:path";
import { decode } from "../../common/encoding.ts";
import { orUndefined } from "../../common/errors.ts";
import { pathFrom } from "../../common/files.ts";
import { LIMITS } from "../../common/limits.ts";
import { readBlobs } from "../../git/blobs.ts";
import { toText } from "../../git/paths.ts";
import type { Repo } from "../../git/repo.ts";
import { differences, type StoredFile } from "../../git/trees.ts";
import { isResidue } from "../../project/judge-files.ts";
import type { ReadFile } from "../../project/trace.ts";

/** One side of a changed file. */
export interface Version {
  /** Empty for a binary or a huge file. */
  text: string;
  /** How git has it. */
  stored?: StoredFile;
}

export interface ChangedFile {
  path: string;
  before?: Version;
  after?: Version;
}

/** How a project differs from its baseline. Paths are from `top`. */
export interface Change {
  top: string;
  /** The loop's folder. */
  folder: string;
  files: ChangedFile[];
}

export async function changeBetween(repo: Repo, dir: string, from: string, to: string): Promise<Change> {
  const versionOf = (stored?: StoredFile): Version | undefined => stored && { text: "", stored };
  const files = [...(await differences(repo, from, to))]
    .map(([path, { before, after }]) => ({ path: toText(path), before: versionOf(before), after: versionOf(after) }))
    .filter(({ path, before }) => before || !isResidue(path));
  const versions = files.flatMap(({ before, after }) => [before ?? [], after ?? []].flat());
  const blobs = versions.map(({ stored }) => stored?.id ?? "");
  const texts = await readBlobs(repo, blobs);
  for (const version of versions) version.text = textFrom(texts.get(version.stored?.id ?? ""));
  return { top: repo.top, folder: pathFrom(repo.top, dir), files };
}

function textFrom(bytes: Buffer | undefined): string {
  const text = bytes ? decode(bytes).text : "";
  return text.includes("\0") ? "" : text;
}

/** Reads the project as it was, or as it is. A folder reads as empty. */
export function readerOf({ top, files }: Change, side: "before" | "after"): ReadFile {
  const changed = new Map(files.map((file) => [file.path, file[side]]));
  return (path) => (changed.has(path) ? changed.get(path)?.text : readOnDisk(resolve(top, path)));
}

export function readOnDisk(path: string): string | undefined {
  const stats = orUndefined(() => statSync(path));
  if (!stats) return undefined;
  return stats.isFile() && stats.size <= LIMITS.judgedFile ? textFrom(orUndefined(() => readFileSync(path))) : "";
}
