// The hook's loader uses this, so it loads nothing but paths.
import { join } from "node:path";

/** For what is safe to delete. */
export function cacheFolder(): string | undefined {
  const { XDG_CACHE_HOME, LOCALAPPDATA, HOME } = process.env;
  const folder = XDG_CACHE_HOME || LOCALAPPDATA || (HOME && join(HOME, ".cache"));
  return folder ? join(folder, "ralph") : undefined;
}

/** A program's folders under the XDG variables, each from the home folder unless a variable says otherwise. */
export function xdgFolders(program: string): string[] {
  const usual = { CONFIG: ".config", DATA: ".local/share", STATE: ".local/state", CACHE: ".cache" };
  return Object.entries(usual).map(([kind, folder]) => `${process.env[`XDG_${kind}_HOME`] || folder}/${program}/`);
}
