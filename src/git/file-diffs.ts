import { orUndefined } from "../common/errors.ts";
import { diffLines } from "./diff.ts";
import { git } from "./git.ts";
import type { Repo } from "./repo.ts";

const LONGEST_LINE = 2000;
const MOST_WITH_LINES = 200;
const MOST_FILES = 2000;

export interface FileDiff {
  path: string;
  /** Such as "new", "deleted" or "binary". */
  remarks: string[];
  insertions: number;
  deletions: number;
  /** The hunks, each line with its sign. */
  lines: string[];
  /** How many lines are left out, for size. */
  cut: number;
}

export interface Diff {
  files: FileDiff[];
  /** Files that are not even listed. */
  more: number;
}

/**
 * The diffs between pairs of trees, by "FROM TO". Each file is cut by itself, so that a large one hides no other: at a
 * quarter of `size`, and much sooner once the pair has used all of that.
 */
export async function fileDiffs(repo: Repo, pairs: [string, string][], size: number): Promise<Map<string, Diff>> {
  const diffs = new Map<string, Diff>();
  let file: FileDiff | undefined;
  let [inHunks, room, used] = [false, 0, 0];
  await diffLines(repo, pairs, (line, pair) => {
    if (line.startsWith("diff --git ")) {
      const diff = diffs.get(pair) ?? { files: [], more: 0 };
      if (!diffs.has(pair)) used = 0;
      diffs.set(pair, diff);
      file = { path: pathInHeader(line), remarks: [], insertions: 0, deletions: 0, lines: [], cut: 0 };
      if (diff.files.length < MOST_FILES) diff.files.push(file);
      else diff.more++;
      inHunks = false;
      room = diff.files.length > MOST_WITH_LINES ? 0 : size / (used < size ? 4 : 40);
    }
    inHunks ||= line.startsWith("@@");
    if (!file) return;
    if (!inHunks) return readHeader(file, line);
    if (line.startsWith("+")) file.insertions++;
    if (line.startsWith("-")) file.deletions++;
    const kept = line.length > LONGEST_LINE ? `${line.slice(0, LONGEST_LINE)} [… cut]` : line;
    room -= kept.length + 1;
    if (room < 0) file.cut++;
    else {
      file.lines.push(kept);
      used += kept.length;
    }
  });
  return diffs;
}

/** The header names the path twice, unless it was renamed, and then a later line has it. */
function pathInHeader(line: string): string {
  const both = line.slice("diff --git ".length);
  return unquoted(both.slice(0, (both.length - 1) / 2)).slice(2);
}

function readHeader(file: FileDiff, line: string): void {
  const [, verb, rest = ""] = /^(new file|deleted file|rename from|rename to|new mode|Binary) (.*)/.exec(line) ?? [];
  if (verb === "rename to") file.path = unquoted(rest);
  else if (verb === "rename from") file.remarks.push(`was ${unquoted(rest)}`);
  else if (verb === "new mode") file.remarks.push(`mode ${rest.slice(-3)}`);
  else if (verb) file.remarks.push(verb.replace(" file", "").toLowerCase());
}

function unquoted(path: string): string {
  return path.startsWith('"') ? (orUndefined(() => JSON.parse(path) as string) ?? path.slice(1, -1)) : path;
}

/** The tree of each commit or tree, from one git process. Those that are gone are absent. */
export async function treesOf(repo: Repo, names: string[]): Promise<Map<string, string>> {
  const input = names.map((name) => `${name}^{tree}\n`).join("");
  const found = (await git(repo, ["cat-file", "--batch-check=%(objectname)"], { input })).split("\n");
  return new Map(names.flatMap((name, at) => (/^[\da-f]+$/.test(found[at] ?? "") ? [[name, found[at] ?? ""]] : [])));
}
