// What a file's name suggests. A name decides nothing about a tracked file: ownership.ts has the rule.

import { existsSync } from "node:fs";
import { join } from "node:path";
import { isLitter } from "../common/platform.ts";
import type { GitPath } from "../git/paths.ts";
import { absolutePath, foldersAbove, isFolder, toText } from "../git/paths.ts";
import type { Repo } from "../git/repo.ts";
import { anyOf, file, folder } from "./patterns.ts";

const SECRET = anyOf(
  file(String.raw`\.env(\.[^/]*)?|[^/]+\.env|\.envrc|\.dev\.vars|id_[^/.]*(\.pub)?`),
  file(String.raw`[^/]*\.(pem|key|p12|pfx|jks|keystore|ppk)`),
  file(String.raw`([\w.-]*[._-])?(credentials|secrets)\.(json|ya?ml|toml)|credentials`),
  file(String.raw`(client_secret|service[_-]?account)[^/]*\.json|\.(netrc|pgpass|pypirc|git-credentials)`),
);
const HARMLESS = anyOf(
  folder("(__)?fixtures?(__)?|test[_-]?data|templates|locales|i18n"),
  file("[^/]*(example|sample|template)[^/]*"),
);
const DEPENDENCY = anyOf(
  String.raw`(^|/)(node_modules|\.?venv|vendor|\.yarn|\.pnp\.[^/]+|\.bundle|[^/]+\.egg-info)(/|$)`,
);
const CACHE = anyOf(
  folder(String.raw`__pycache__|\.\w+[_-]cache|\.(cache|nyc_output|gradle|turbo|hypothesis|tox|nox)`),
  file(String.raw`[^/]*\.(pyc|tsbuildinfo)|\.coverage|\.eslintcache|lcov\.info|coverage-final\.json`),
);
const BUILD_OUTPUT = anyOf(
  folder(String.raw`dist|_?build|target|obj|coverage|htmlcov|\.(next|nuxt|svelte-kit|output|build)`),
  file(String.raw`[^/]*\.(o|obj|a|so|dylib|dll|class)`),
);
const OURS = /(^|\/)(\.ralph-worktrees|\.claude\/(ralph|ralph-(loop|running)[^/]*))(\/|$)|\.ralph-tmp$/;

export function looksSecret(path: string): boolean {
  return SECRET.test(path) && !HARMLESS.test(path);
}

export const mayHoldSecrets = (path: string): boolean => SECRET.test(path);
export const isCache = (path: string): boolean => CACHE.test(path);
export const isBuildOutput = (path: string): boolean => BUILD_OUTPUT.test(path);
export const isRalphsOwn = (path: string): boolean => OURS.test(path);

export function isDependency(top: string, path: string): boolean {
  return DEPENDENCY.test(path) || isVirtualEnv(join(top, path));
}

export function isVirtualEnv(folder: string): boolean {
  return existsSync(join(folder, "pyvenv.cfg"));
}

/** For a path that stays out of git: whether a tool keeps it for itself, so that no commit is expected to hold it. */
export function belongsToTool(repo: Pick<Repo, "top">, path: GitPath): boolean {
  const text = toText(path);
  if (isCache(text) || isLitter(text) || isRalphsOwn(text) || DEPENDENCY.test(text)) return true;
  const folders = [...(isFolder(path) ? [path] : []), ...foldersAbove(path)].map((each) => absolutePath(repo, each));
  return folders.some((folder) => isVirtualEnv(folder) || existsSync(join(folder, "CACHEDIR.TAG")));
}

/** For a path that stays out of git: whether installing or building makes it again. */
export function isRebuildable(repo: Repo, path: GitPath): boolean {
  return isBuildOutput(toText(path)) || belongsToTool(repo, path);
}
