import { posix } from "node:path";
import { globSync } from "tinyglobby";
import { parse } from "yaml";
import * as z from "zod/mini";
import { orUndefined } from "../common/errors.ts";
import { TEXTS } from "../common/schemas.ts";
import { factsOf } from "./facts.ts";
import { manifestIn, type Scripts, scriptsIn } from "./scripts.ts";

const MOST_PACKAGES = 200;
const LISTED = z.union([
  TEXTS,
  z.pipe(
    z.object({ packages: TEXTS }),
    z.transform(({ packages }) => packages),
  ),
]);

export interface WorkspacePackage {
  folder: string;
  name?: string;
  scripts: Scripts;
}

/** The packages of an npm, pnpm, Yarn or Bun workspace, without its root. */
export function workspacePackages(dir: string): WorkspacePackage[] {
  const { read } = factsOf(dir);
  const ofPnpm = orUndefined(() => parse(read("pnpm-workspace.yaml")) as unknown);
  const globs =
    LISTED.safeParse(ofPnpm).data ?? LISTED.safeParse(manifestIn(read("package.json"))?.workspaces).data ?? [];
  const manifests = globs.length
    ? globSync(
        globs.map((glob) => `${glob.replace(/\/$/, "")}/package.json`),
        { cwd: dir, ignore: ["**/node_modules/**"] },
      )
    : [];
  return manifests
    .filter((path) => path !== "package.json")
    .sort()
    .slice(0, MOST_PACKAGES)
    .map((path) => ({
      folder: posix.dirname(path),
      name: z.string().safeParse(manifestIn(read(path))?.name).data,
      scripts: scriptsIn(read(path)),
    }));
}
