// Arithmetic on trees, which touches no file of the project. Paths here are raw: bytes as latin1.

import { mkdtempSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { remove } from "../common/files.ts";
import { isObjectId, listObjects } from "./answers.ts";
import { bytesFrom, git, gitMaybe, nulSeparated } from "./git.ts";
import type { GitPath } from "./paths.ts";
import { bytesOf, fromBytes } from "./paths.ts";
import type { Repo } from "./repo.ts";

/** A file in a tree. */
export interface StoredFile {
  mode: string;
  id: string;
}

export interface Difference {
  before?: StoredFile;
  after?: StoredFile;
}

export const SUBMODULE_MODE = "160000";

export async function differences(repo: Repo, from: string, to: string): Promise<Map<GitPath, Difference>> {
  const found = new Map<GitPath, Difference>();
  if (from === to) return found;
  const listed = await listObjects(repo, ["diff-tree", "-r", "-z", "--no-renames"], [from, to]);
  const blob = (mode = "", id = "") => (Number(mode) ? { mode, id } : undefined);
  for (let at = 0; at < listed.length; at += 2) {
    const [oldMode, newMode, oldId, newId] = listed[at]?.slice(1).split(" ") ?? [];
    found.set(fromBytes(listed[at + 1] ?? ""), { before: blob(oldMode, oldId), after: blob(newMode, newId) });
  }
  return found;
}

export function treeOf(repo: Repo, commit: string): Promise<string> {
  return git(repo, ["rev-parse", `${commit}^{tree}`]);
}

/** A tree with some files replaced. Undefined removes one. */
export async function withFiles(
  repo: Repo,
  tree: string,
  files: Map<GitPath, StoredFile | undefined>,
): Promise<string> {
  if (!files.size) return treeOf(repo, tree);
  const none = "0".repeat((isObjectId(tree) ? tree : await treeOf(repo, tree)).length);
  const entries = [...files].map(([path, blob]) => `${blob?.mode ?? 0} ${blob?.id ?? none}\t${bytesOf(path)}`);
  return inScratch(async (folder) => {
    const index = join(folder, "index");
    await git(repo, ["read-tree", tree], { index });
    await git(repo, ["update-index", "-z", "--index-info"], {
      index,
      encoding: "latin1",
      input: nulSeparated(entries),
    });
    return git(repo, ["write-tree"], { index });
  });
}

export interface Transfer {
  /** The change to make is the one between these two. */
  from: string;
  to: string;
  /** Which side wins where both changed the same lines. */
  prefer: "change" | "target";
  only?(path: GitPath): boolean;
}

/** Makes a change to another tree. `clashes` are the paths where one side's lines had to give way. */
export async function transfer(
  repo: Repo,
  target: string,
  change: Transfer,
): Promise<{ tree: string; clashes: GitPath[] }> {
  const { from, to, prefer, only = () => true } = change;
  const [wanted, own] = await Promise.all([differences(repo, from, to), differences(repo, from, target)]);
  const files = new Map<GitPath, StoredFile | undefined>();
  const clashes: GitPath[] = [];
  for (const [path, { before, after }] of [...wanted].filter(([each]) => only(each))) {
    const current = own.has(path) ? own.get(path)?.after : before;
    if (current?.id === before?.id || current?.id === after?.id) {
      files.set(path, after);
      continue;
    }
    const merged = before && current && after && (await mergeLines(repo, current, before, after, prefer));
    if (!merged?.clean) clashes.push(path);
    if (merged) files.set(path, merged.blob);
    else if (prefer === "change") files.set(path, after);
  }
  return { tree: await withFiles(repo, target, files), clashes };
}

/** Merges a file; undefined for what has no lines: a binary file, a link or a submodule. */
async function mergeLines(
  repo: Repo,
  current: StoredFile,
  before: StoredFile,
  after: StoredFile,
  prefer: Transfer["prefer"],
): Promise<{ blob: StoredFile; clean: boolean } | undefined> {
  const sides = [current, before, after];
  if (!sides.every(({ mode }) => mode.startsWith("100"))) return undefined;
  return inScratch(async (folder) => {
    const files = sides.map((_, at) => join(folder, String(at)));
    for (const [at, { id }] of sides.entries()) {
      writeFileSync(files[at] ?? "", await bytesFrom(repo, ["cat-file", "blob", id]));
    }
    const clean = (await gitMaybe(repo, ["merge-file", "--stdout", ...files])) !== undefined;
    const side = prefer === "change" ? "--theirs" : "--ours";
    if ((await gitMaybe(repo, ["merge-file", side, ...files])) === undefined) return undefined;
    const id = await git(repo, ["hash-object", "-w", "--no-filters", files[0] ?? ""]);
    return { blob: { mode: after.mode === before.mode ? current.mode : after.mode, id }, clean };
  });
}

async function inScratch<T>(action: (folder: string) => Promise<T>): Promise<T> {
  const folder = mkdtempSync(join(tmpdir(), "ralph-"));
  try {
    return await action(folder);
  } finally {
    remove(folder);
  }
}

/** Every path in a tree or a commit. */
export async function pathsIn(repo: Repo, tree: string): Promise<GitPath[]> {
  return (await listObjects(repo, ["ls-tree", "-r", "-z", "--name-only"], [tree])).map(fromBytes);
}

/** A tree with some of its files as another has them. */
export async function takeFiles(
  repo: Repo,
  tree: string,
  source: string,
  only: (path: GitPath) => boolean,
): Promise<string> {
  const differing = [...(await differences(repo, tree, source))].filter(([path]) => only(path));
  return withFiles(repo, tree, new Map(differing.map(([path, { after }]) => [path, after])));
}

/** A tree of just these files of another. */
export async function onlyFiles(repo: Repo, tree: string, paths: GitPath[]): Promise<string> {
  const wanted = new Set(paths);
  return takeFiles(repo, await git(repo, ["mktree"], { input: "" }), tree, (path) => wanted.has(path));
}
