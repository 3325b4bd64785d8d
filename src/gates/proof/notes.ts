// What a person should know of a change under any grade.

import { existsSync, statSync } from "node:fs";
import { join, posix } from "node:path";
import { globSync } from "tinyglobby";
import { orUndefined } from "../../common/errors.ts";
import { parentsOf } from "../../common/files.ts";
import { firstFew } from "../../common/text.ts";
import { gitMaybe, nulSeparated } from "../../git/git.ts";
import type { Repo } from "../../git/repo.ts";
import { isCiFile, isSource, roleByName } from "../../project/judge-files.ts";
import { inclusions } from "../globs.ts";
import type { SortedChange, SortedFile } from "../judge/sort.ts";
import { isProductSource } from "./overlays.ts";

const BUILD_FOLDERS = ["dist", "build", "lib", "out"];
const PACKAGE_FILES = ["package.json", "pyproject.toml", "setup.py", "deno.json"];

export const NO_JUDGE =
  'No file here is known to be a test, so an edit to one would go unnoticed. Name them, as in --judge-files "checks/**"';

export function changedCiFiles(files: SortedFile[]): string[] {
  const paths = files.map(({ path }) => path).filter(isCiFile);
  return paths.length ? [`CI's files changed: ${firstFew(paths, 10).join(", ")}`] : [];
}

/** `paths` are all the project's files. One with no code yet needs no judge. */
export function lacksJudge(change: SortedChange, paths: string[], globs: string[] = []): boolean {
  const isRun = [...change.traces.values()].some(({ scripts, expected }) => scripts.size + expected.size > 0);
  const isJudge = (path: string) => roleByName(path) !== "code" || path.endsWith(".rs");
  return !inclusions(globs).length && !isRun && paths.some(isSource) && !paths.some(isJudge);
}

/** A check may read a package through what was built from it earlier. */
export async function staleBuilds(repo: Repo, { top, files }: SortedChange): Promise<string[]> {
  const newest = new Map<string, number>();
  for (const { path } of files.filter((file) => file.after && isProductSource(file))) {
    const isPackage = (folder: string) => PACKAGE_FILES.some((name) => existsSync(join(top, folder, name)));
    const folder = [...parentsOf(path), ""].find(isPackage) ?? "";
    newest.set(folder, Math.max(newest.get(folder) ?? 0, modifiedAt(join(top, path))));
  }
  const stale = [...newest].flatMap(([folder, time]) =>
    BUILD_FOLDERS.map((name) => posix.join(folder, name)).filter((build) => isOlder(join(top, build), time)),
  );
  const ignored = stale.length
    ? await gitMaybe(repo, ["check-ignore", "-z", "--stdin"], { input: nulSeparated(stale) })
    : "";
  return firstFew((ignored ?? "").split("\0").filter(Boolean), 5).map(
    (build) =>
      `${build}/ is older than the source that changed beside it. If a check reads it, have the check build it first`,
  );
}

function isOlder(folder: string, time: number): boolean {
  const built = existsSync(folder) ? globSync("**", { cwd: folder, absolute: true, dot: true }) : [];
  return built.length > 0 && built.every((path) => modifiedAt(path) < time);
}

function modifiedAt(path: string): number {
  return orUndefined(() => statSync(path).mtimeMs) ?? 0;
}
