import { existsSync } from "node:fs";
import { join } from "node:path";
import { globSync, isDynamicPattern } from "tinyglobby";
import { orUndefined } from "../common/errors.ts";
import { readText } from "../common/files.ts";
import { MB } from "../common/limits.ts";
import { which } from "../process/which.ts";

/** What can be seen of a project without running anything. */
export interface ProjectFacts {
  /** Empty if the file is not there. */
  read(path: string): string;
  has(...anyOf: string[]): boolean;
  isOnPath(program: string): boolean;
}

export function factsOf(dir: string): ProjectFacts {
  const exists = (path: string) =>
    isDynamicPattern(path)
      ? globSync(path, { cwd: dir, deep: 3, ignore: ["**/node_modules/**"] }).length > 0
      : existsSync(join(dir, path));
  return {
    read: (path) => orUndefined(() => readText(join(dir, path), MB)?.text) ?? "",
    has: (...paths) => paths.some(exists),
    isOnPath: (program) => !!which(program),
  };
}
