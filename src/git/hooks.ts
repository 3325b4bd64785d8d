import { existsSync } from "node:fs";
import { join, resolve } from "node:path";
import { gitList, unlessRefused } from "./git.ts";
import type { Repo } from "./repo.ts";

interface Hooks {
  folder: string;
  /** The events that the configuration names a hook for. */
  configured: string[];
}

const FOLDER_KEY = "core.hookspath";
const KEYS = String.raw`^(core\.hookspath|hook\..*\.event)$`;

/** Where the user's hooks are. */
export async function hooksOf(repo: Repo): Promise<Hooks> {
  const entries = (await unlessRefused(gitList(repo, ["config", "-z", "--type=path", "--get-regexp", KEYS]))) ?? [];
  const valueIn = (entry: string) => entry.slice(entry.indexOf("\n") + 1);
  const isFolder = (entry: string) => entry.startsWith(FOLDER_KEY);
  // The last folder is the one that our own commands set.
  const folder = entries.filter(isFolder).map(valueIn).at(-2) ?? join(repo.common, "hooks");
  return { folder: resolve(repo.top, folder), configured: entries.filter((entry) => !isFolder(entry)).map(valueIn) };
}

/** As a file, or in the configuration. */
export async function hasHook(repo: Repo, event: string): Promise<boolean> {
  const { folder, configured } = await hooksOf(repo);
  return configured.includes(event) || existsSync(join(folder, event));
}
