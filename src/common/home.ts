// The hook's loader uses this, so it loads nothing but paths.
import { join } from "node:path";

/** For what is safe to delete. */
export function cacheFolder(): string | undefined {
  const { XDG_CACHE_HOME, LOCALAPPDATA, HOME } = process.env;
  const folder = XDG_CACHE_HOME || LOCALAPPDATA || (HOME && join(HOME, ".cache"));
  return folder ? join(folder, "ralph") : undefined;
}
