import { accessSync, constants, copyFileSync, existsSync, mkdirSync, statSync, utimesSync } from "node:fs";
import { dirname, join } from "node:path";
import { orUndefined } from "../common/errors.ts";
import { remove, rename, stampOf } from "../common/files.ts";
import { LIMITS, MB } from "../common/limits.ts";
import { git, gitList, unlessRefused } from "./git.ts";
import { listIndex } from "./index-file.ts";
import type { GitPath } from "./paths.ts";
import { foldersAbove, fromBytes, isFolder, onDisk, statOf, toText } from "./paths.ts";
import type { Repo } from "./repo.ts";
import { submodulesOf } from "./submodules.ts";

export interface TreeState {
  tree: string;
  head: string;
  /** What the tree lacks, by the reason. */
  leftOut: {
    ignored: GitPath[];
    /** The caller keeps these out of git. */
    withheld: GitPath[];
    /** Nested repositories, and files that are huge or cannot be read. */
    unstorable: GitPath[];
  };
  /** Files that differ from the snapshot before. */
  changed: GitPath[];
  /** That snapshot's tree, where `changed` is known to be all that the two differ in. */
  changedFrom?: string;
}

export function allLeftOut({ leftOut }: TreeState): GitPath[] {
  return Object.values(leftOut).flat();
}

export type Withhold = (path: GitPath) => boolean;

const STATUS =
  "status --porcelain=v2 -z --branch --no-ahead-behind -uall --ignored=matching --no-renames --ignore-submodules=all";
const FIELDS_BEFORE_PATH: Record<string, number> = { "1": 8, u: 10, "?": 1, "!": 1 };

/** Writes the work tree as a git tree, through an index of our own that remembers what is unchanged. */
export async function snapshotTree(repo: Repo, index: string, withhold: Withhold = () => false): Promise<TreeState> {
  // An index that a crash damaged, or whose shared part git has expired, is made again.
  const update = existsSync(index) ? await unlessRefused(updateTree(repo, index, withhold)) : undefined;
  // So is one that may hold files that are ignored from now on.
  if (update && !update.changed.some((path) => /(^|\/)\.gitignore$/.test(toText(path)))) return update;
  await seedIndex(repo, index, withhold);
  const afresh = await updateTree(repo, index, withhold);
  return { ...afresh, changedFrom: undefined, changed: [...new Set([...(update?.changed ?? []), ...afresh.changed])] };
}

async function updateTree(repo: Repo, index: string, withhold: Withhold): Promise<TreeState> {
  const options = { index, encoding: "latin1" } as const;
  // Only one process drives a loop, so a lock here is left from a crash.
  remove(`${index}.lock`);
  let head = "";
  const ignored: GitPath[] = [];
  const unstorable = submodulesOf(repo);
  const withheld = new Set<GitPath>();
  const changed = new Set<GitPath>();
  const indexed: GitPath[] = [];
  for (const entry of await gitList(repo, STATUS.split(" "), options)) {
    const fields = entry.split(" ");
    const [kind = "", code = "", value = ""] = fields;
    const path = fromBytes(fields.slice(FIELDS_BEFORE_PATH[kind]).join(" "));
    if (kind === "u" || (kind === "1" && !code.startsWith("D"))) indexed.push(path);
    if (code === "branch.oid" && kind === "#") head = value;
    else if (kind === "!") ignored.push(path);
    else if (kind === "#") continue;
    else if (withhold(path)) withheld.add(path);
    else if (differsFromIndex(repo, kind, code, path)) {
      if (canKeep(repo, path)) changed.add(path);
      else unstorable.push(path);
    }
  }
  const removed = indexed.filter((path) => withheld.has(path));
  const changedFrom = removed.length ? undefined : knownTreeOf(index);
  await updateIndex(repo, index, ["--force-remove"], removed);
  await addPaths(repo, index, [...changed]);
  const tree = await writeTree(repo, index);
  const present = [...withheld].filter((path) => statOf(repo, path));
  return { tree, head, changed: [...changed], changedFrom, leftOut: { ignored, withheld: present, unstorable } };
}

/** The tree that each index last made, and the index's stamp then. Most snapshots find that nothing has changed. */
const lastWritten = new Map<string, { tree: string; stamp?: string }>();

function knownTreeOf(index: string): string | undefined {
  const last = lastWritten.get(index);
  return last?.stamp && last.stamp === stampOf(index) ? last.tree : undefined;
}

async function writeTree(repo: Repo, index: string): Promise<string> {
  const known = knownTreeOf(index);
  // Git may have collected the tree since.
  if (known && isLooseObject(repo, known)) return known;
  const tree = await git(repo, ["write-tree"], { index });
  lastWritten.set(index, { tree, stamp: stampOf(index) });
  return tree;
}

function isLooseObject({ common }: Repo, id: string): boolean {
  return existsSync(join(common, "objects", id.slice(0, 2), id.slice(2)));
}

function canKeep(repo: Repo, path: GitPath): boolean {
  if (isFolder(path)) return false;
  const stats = statOf(repo, path);
  if (!stats?.isFile()) return true;
  return (
    stats.size <= LIMITS.snapshotFile &&
    orUndefined(() => accessSync(onDisk(repo, path), constants.R_OK) ?? true) === true
  );
}

function differsFromIndex(repo: Repo, kind: string, code: string, path: GitPath): boolean {
  if (kind !== "1" || code[1] !== ".") return true;
  // "D." is in HEAD but not in our index: deleted, or committed although it is ignored.
  return code === "D." && !!statOf(repo, path)?.isFile();
}

/** Makes the index agree with the disk on these paths, ignored or not. */
export async function addPaths(repo: Repo, index: string, paths: GitPath[]): Promise<void> {
  const folders = new Set(paths.flatMap(foldersAbove));
  const links = new Set([...folders].filter((folder) => statOf(repo, folder)?.isSymbolicLink()));
  // Where a folder has become a link, git refuses to look for what was in it.
  const isBeyondLink = (path: GitPath) => links.size > 0 && foldersAbove(path).some((folder) => links.has(folder));
  await updateIndex(repo, index, ["--force-remove"], paths.filter(isBeyondLink));
  await updateIndex(
    repo,
    index,
    ["--add", "--remove", "--replace"],
    paths.filter((path) => !isBeyondLink(path)),
  );
}

async function updateIndex(repo: Repo, index: string, flags: string[], paths: GitPath[]): Promise<void> {
  if (!paths.length) return;
  // A file system with a coarse clock may give the new index the old stamp.
  lastWritten.delete(index);
  await git(repo, ["update-index", ...flags, "-z", "--stdin"], { index, paths });
}

/** A copy of the user's index spares hashing every file. */
async function seedIndex(repo: Repo, index: string, withhold: Withhold): Promise<void> {
  const source = join(repo.gitDir, "index");
  const draft = `${index}.new`;
  mkdirSync(dirname(index), { recursive: true });
  remove(index);
  lastWritten.delete(index);
  if (!existsSync(source)) return;
  remove(`${draft}.lock`);
  copyFileSync(source, draft);
  // Git distrusts entries as new as the index itself, so the copy must be no newer.
  const { atime, mtimeMs, size } = statSync(source);
  utimesSync(draft, atime, Math.floor(mtimeMs) / 1000);
  const listed = await listIndex(repo, draft);
  const hidden = listed.hidden.filter((path) => statOf(repo, path));
  await updateIndex(repo, draft, ["--no-assume-unchanged"], hidden);
  await updateIndex(repo, draft, ["--no-skip-worktree"], hidden);
  await updateIndex(repo, draft, ["--force-remove"], listed.all.filter(withhold));
  // Split, a large index is not written out whole, twice, for each checkpoint.
  if (size > MB) await git(repo, ["update-index", "--split-index"], { index: draft });
  rename(draft, index);
}
