import { splitLines } from "../common/lines.ts";
import { git, gitPaths } from "./git.ts";
import type { GitPath } from "./paths.ts";
import type { Repo } from "./repo.ts";
import { differences } from "./trees.ts";

/** Streams the patches between pairs of trees, line by line, from one git process. */
export async function diffLines(
  repo: Repo,
  pairs: readonly (readonly [string, string])[],
  onLine: (line: string, pair: string) => void,
  flags: string[] = [],
): Promise<void> {
  let pair = "";
  const lines = splitLines((bytes) => {
    const line = bytes.toString();
    if (/^[0-9a-f]{40,64} [0-9a-f]{40,64}$/.test(line)) pair = line;
    else onLine(line, pair);
  });
  const input = [...new Set(pairs.map((trees) => `${trees.join(" ")}\n`))].join("");
  await git(repo, ["diff-tree", "--stdin", "-r", "-p", "-M", ...flags], { input, stream: lines.write });
}

/** The patch between two trees, cut to a size. */
export async function patchBetween(
  repo: Repo,
  from: string,
  to: string,
  most: number,
): Promise<{ text: string; isCut: boolean }> {
  const patch = { text: "", isCut: false };
  const collect = (line: string) => {
    patch.isCut ||= patch.text.length + line.length > most;
    if (!patch.isCut) patch.text += `${line}\n`;
  };
  await diffLines(repo, [[from, to]], collect, ["--stat"]);
  return patch;
}

/** The paths that differ between two trees. */
export async function changedPaths(repo: Repo, from: string, to: string): Promise<GitPath[]> {
  return [...(await differences(repo, from, to)).keys()];
}

export async function addedPaths(repo: Repo, from: string, to: string): Promise<GitPath[]> {
  return [...(await differences(repo, from, to))].filter(([, { before }]) => !before).map(([path]) => path);
}

/** The files in which a line that matches a pattern was added or removed. */
export function pathsChanging(repo: Repo, from: string, to: string, pattern: string): Promise<GitPath[]> {
  return gitPaths(repo, ["diff-tree", "-r", "-z", "--name-only", `-G${pattern}`, from, to]);
}

/** A file that was renamed counts once. */
export async function countChanges(
  repo: Repo,
  from: string,
  to: string,
): Promise<{ files: number; insertions: number; deletions: number }> {
  const lines = (await git(repo, ["diff-tree", "-r", "-M", "--numstat", from, to])).split("\n").filter(Boolean);
  const sum = (column: number) => lines.reduce((total, line) => total + (Number(line.split("\t")[column]) || 0), 0);
  return { files: lines.length, insertions: sum(0), deletions: sum(1) };
}
