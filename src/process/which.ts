import { accessSync, constants, statSync } from "node:fs";
import { delimiter, join } from "node:path";
import { attempt } from "../common/errors.ts";
import { WINDOWS } from "./shell.ts";

/** Where a program is on PATH. */
export function which(program: string): string | undefined {
  const endings = WINDOWS ? (process.env.PATHEXT ?? ".EXE;.CMD").split(";") : [""];
  const runnable = (path: string) => {
    accessSync(path, constants.X_OK);
    return statSync(path).isFile();
  };
  return (process.env.PATH ?? "")
    .split(delimiter)
    .flatMap((folder) => endings.map((ending) => join(folder, program + ending)))
    .find((path) => attempt(() => runnable(path)));
}
