// Git keeps neither a file's permissions nor, where it converts them, its line ends. So each snapshot notes the mode and
// the size of the files that changed, and a restored file is given the same.

import { existsSync } from "node:fs";
import { appendToFile, readIfThere } from "../../common/files.ts";
import { parseLine } from "../../common/lines.ts";
import type { FileMode } from "../../git/apply.ts";
import { unlessRefused } from "../../git/git.ts";
import type { GitPath } from "../../git/paths.ts";
import { bytesOf, fromBytes, statOf } from "../../git/paths.ts";
import type { Repo } from "../../git/repo.ts";
import { differences } from "../../git/trees.ts";
import type { Checkout } from "../../store/checkout.ts";

type Line = { tree: string; forms: Record<string, FileMode> };

export function noteFileModes(checkout: Checkout, repo: Repo, tree: string, paths: GitPath[]): void {
  const forms = paths.flatMap((path) => {
    const stats = statOf(repo, path);
    return stats?.isFile() ? [[bytesOf(path), [stats.mode & 0o777, stats.size]] as const] : [];
  });
  if (!paths.length && existsSync(checkout.path("forms.jsonl"))) return;
  appendToFile(checkout.path("forms.jsonl"), `${JSON.stringify({ tree, forms: Object.fromEntries(forms) })}\n`);
}

/** The modes and sizes as they were when the files first made `tree`, for writing those of `wanted`. */
export async function fileModesAt(
  checkout: Checkout,
  repo: Repo,
  tree: string,
  wanted: string,
): Promise<Map<GitPath, FileMode>> {
  const lines = (readIfThere(checkout.path("forms.jsonl")) ?? "")
    .split("\n")
    .flatMap((line) => parseLine<Line>(Buffer.from(line)) ?? []);
  const first = lines.findIndex((line) => line.tree === tree);
  const next = lines.findIndex((line, at) => at > first && line.tree !== tree);
  const upToThen = first < 0 || next < 0 ? lines : lines.slice(0, next);
  const entries = upToThen.flatMap((line) => Object.entries(line.forms));
  const forms = entries.map(([path, form]) => [fromBytes(path), form] as const);
  // A size holds for one version of a file, and a tree that was put together has never been on the disk.
  const differing = first < 0 ? undefined : await unlessRefused(differences(repo, tree, wanted));
  return new Map(forms.map(([path, form]) => [path, differing?.has(path) === false ? form : [form[0]]]));
}
