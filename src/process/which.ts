import { accessSync, constants, statSync } from "node:fs";
import { delimiter, extname, isAbsolute, join } from "node:path";
import { orUndefined } from "../common/errors.ts";
import { WINDOWS } from "../common/platform.ts";

/** Windows would also run a .js or a .vbs file of that name. */
export const WINDOWS_ENDINGS = [".COM", ".EXE", ".BAT", ".CMD"];

const found = new Map<string, string>();

/** Where a program is on PATH. Never in the current folder, which is the project's, whatever PATH or Windows say. */
export function which(program: string, path = process.env.PATH ?? "/usr/bin:/bin"): string | undefined {
  const key = `${program}\0${path}`;
  const known = found.get(key);
  if (known && isRunnable(known)) return known;
  const endings = WINDOWS && !WINDOWS_ENDINGS.includes(extname(program).toUpperCase()) ? WINDOWS_ENDINGS : [""];
  const place = path
    .split(delimiter)
    .map((folder) => folder.replace(/^"(.*)"$/, "$1"))
    .filter((folder) => isAbsolute(folder))
    .flatMap((folder) => endings.map((ending) => join(folder, program + ending.toLowerCase())))
    .find(isRunnable);
  if (place) found.set(key, place);
  return place;
}

function isRunnable(path: string): boolean {
  return !!orUndefined(() => {
    if (!statSync(path, { throwIfNoEntry: false })?.isFile()) return false;
    accessSync(path, constants.X_OK);
    return true;
  });
}
