import { existsSync } from "node:fs";
import { isAbsolute, join } from "node:path";
import picomatch from "picomatch";
import { globSync } from "tinyglobby";
import { pathFrom, pathIn } from "../common/files.ts";
import { isLitter, WINDOWS } from "../common/platform.ts";
import { gitMaybe, nulSeparated } from "../git/git.ts";
import type { Repo } from "../git/repo.ts";
import { MARKER_PREFIX, WORKTREES } from "../store/places.ts";

const NEVER = [".git", "node_modules", "__pycache__", WORKTREES, ".claude/ralph"]
  .map((name) => `**/${name}/**`)
  .concat("**/.claude/ralph-loop*.local.md", `**/.claude/${MARKER_PREFIX}*`);

/** Ignored files are caches that checks rewrite, unless the glob names nothing else. */
export async function matchingFiles(dir: string, repo: Repo | undefined, glob: string): Promise<string[]> {
  const pattern = fromFolder(dir, glob);
  const literal = existsSync(join(dir, pattern)) ? [pattern.replace(/[()[\]{}]/g, "\\$&")] : [];
  const found = globSync([pattern, ...literal], { cwd: dir, dot: true, ignore: NEVER });
  const paths = found.filter((path) => !isLitter(path));
  if (!repo || !paths.length) return paths;
  const fromTop = (path: string) => pathFrom(repo.top, join(dir, path));
  const listed = await gitMaybe(repo, ["check-ignore", "-z", "--stdin"], { input: nulSeparated(paths.map(fromTop)) });
  const ignored = new Set(listed?.split("\0"));
  const kept = paths.filter((path) => !ignored.has(fromTop(path)));
  return kept.length ? kept : paths;
}

export function inclusions(globs: string[]): string[] {
  return globs.filter((glob) => !glob.startsWith("!"));
}

export function exclusions(dir: string, globs: string[]): (path: string) => boolean {
  const excluded = globs.filter((glob) => /^!./.test(glob)).map((glob) => glob.slice(1));
  return matcherFor(dir, excluded);
}

/** Matches paths from `dir`. A glob that names a folder takes in all that is under it. */
export function matcherFor(dir: string, globs: string[]): (path: string) => boolean {
  const patterns = globs.map((glob) => fromFolder(dir, glob).replace(/\/$/, ""));
  const matches = picomatch(
    patterns.flatMap((glob) => [glob, `${glob}/**`]),
    { dot: true },
  );
  return (path) => matches(path);
}

/** A glob as a user gave it, from a folder and with forward slashes. */
export function fromFolder(dir: string, glob: string): string {
  if (isAbsolute(glob)) return pathFrom(dir, pathIn(dir, glob));
  return WINDOWS ? glob.replaceAll("\\", "/") : glob;
}
