import { existsSync, symlinkSync } from "node:fs";
import { homedir } from "node:os";
import { dirname, isAbsolute, join, resolve } from "node:path";
import { orUndefined } from "../../common/errors.ts";
import { isInside, listFolder, readIfThere } from "../../common/files.ts";
import { digest } from "../../common/text.ts";
import { gitMaybe } from "../../git/git.ts";
import type { Repo } from "../../git/repo.ts";
import { spawnCommand } from "../../process/spawn.ts";
import { which } from "../../process/which.ts";
import { isDependency, isVirtualEnv } from "../../project/file-kinds.ts";
import type { IgnoredEntry } from "./ignored.ts";
import { mirror } from "./mirror.ts";
import { type Moves, mapPaths, mayHoldPaths } from "./relocate.ts";

const VIRTUAL_ENVS = ["VIRTUAL_ENV", "UV_PROJECT_ENVIRONMENT"];
const MANIFESTS = ["package.json", "go.mod", "go.work", "Cargo.toml", "pyproject.toml", "requirements*.txt", "Gemfile"];

/** A second checkout of a project. */
export interface Destination {
  /** The top of its work tree. */
  top: string;
  /** A folder of ours around it, for what must lie outside the work tree. */
  home: string;
  /** The folder that links to the project's neighbours may go in. By default, `home`. */
  around?: string;
  /** What the checkout that it is made from adds to the environment. */
  env?: Record<string, string>;
}

export interface Preparation {
  moves: Moves;
  /** Paths from its top that hold copies. */
  copied: string[];
  /** What was too large to copy. */
  tooLarge: string[];
}

/**
 * Gives a checkout what git does not: copies of the ignored files, with the project's path replaced in them.
 * `origins` are the work trees that it stands in for.
 */
export async function prepareCheckout(
  { top, home, env }: Destination,
  origins: Repo[],
  ignored: IgnoredEntry[],
  signal: AbortSignal,
): Promise<Preparation> {
  const inside = ignored.map(({ path, source }) => ({
    source,
    copy: join(top, path),
    mayNameProject: !origins.some((origin) => isDependency(origin.top, path)),
  }));
  const outside = outsideVirtualEnvs(origins, { ...process.env, ...env }).map((source) => ({
    source,
    copy: join(home, `venv-${digest(source)}`),
  }));
  const entries = [...outside, ...inside];
  const borrowed = entries.filter(({ source }) => !origins.some((origin) => isInside(origin.top, source)));
  const moves: Moves = [
    ...origins.map((origin) => [origin.top, top] as const),
    ...borrowed.map(({ source, copy }) => [source, copy] as const),
  ];
  const within = isInside(home, top) ? home : dirname(top);
  const tooLarge = await mirror({ entries, moves, within, manifest: join(home, "copied.json"), signal });
  return { moves, copied: ignored.map(({ path }) => path), tooLarge };
}

/** Links what the manifests name beside the project, such as file:../shared, to the same place beside the checkout. */
export async function linkSiblings({ top, home, around = home }: Destination, origin: Repo): Promise<void> {
  const pathspecs = MANIFESTS.map((name) => `:(glob)**/${name}`);
  const found = await gitMaybe(origin, ["grep", "-z", "-o", "-E", "(\\.\\./)+[[:alnum:]_@.-]+", "--", ...pathspecs]);
  for (const line of found?.split("\n") ?? []) {
    const [manifest = "", mention = ""] = line.split("\0");
    const [target, link] = [resolve(origin.top, dirname(manifest), mention), resolve(top, dirname(manifest), mention)];
    if (isInside(origin.top, target) || !isInside(around, link) || !existsSync(target)) continue;
    orUndefined(() => symlinkSync(target, link, "junction"));
  }
}

/** An active virtualenv elsewhere, in which the project is installed as editable, would import the original. */
function outsideVirtualEnvs(origins: Repo[], env: NodeJS.ProcessEnv): string[] {
  const folders = new Set(VIRTUAL_ENVS.map((name) => env[name] ?? "").filter((folder) => isAbsolute(folder)));
  const isOutside = (folder: string) => isVirtualEnv(folder) && !origins.some(({ top }) => isInside(top, folder));
  const pointsHere = (file: string) => origins.some(({ top }) => readIfThere(file)?.includes(top));
  return [...folders].filter((folder) => isOutside(folder) && editableInstalls(folder).some(pointsHere));
}

function editableInstalls(venv: string): string[] {
  const versions = listFolder(join(venv, "lib")).map((version) => join(venv, "lib", version));
  const folders = [...versions, join(venv, "Lib")].map((folder) => join(folder, "site-packages"));
  return folders.flatMap((folder) => listFolder(folder).map((name) => join(folder, name))).filter(mayHoldPaths);
}

/** What must differ in the environment of a command that runs there. */
export function environmentFor({ top, home, env: around }: Destination, moves: Moves): Record<string, string> {
  const env = { ...around };
  for (const [name, value = ""] of Object.entries({ ...process.env, ...around })) {
    const mapped = mapPaths(value, moves);
    if (mapped !== value) env[name] = mapped;
  }
  // Python's caches go stale within a second, and pnpm would install again.
  Object.assign(env, { PYTHONDONTWRITEBYTECODE: "1", pnpm_config_verify_deps_before_run: "false" });
  // uv would point an environment that it shares with the user at this checkout.
  const shared = process.env.UV_PROJECT_ENVIRONMENT ?? "";
  if (
    isAbsolute(shared) &&
    !isInside(home, env.UV_PROJECT_ENVIRONMENT ?? shared) &&
    !isInside(top, env.UV_PROJECT_ENVIRONMENT ?? shared)
  )
    env.UV_PROJECT_ENVIRONMENT = join(home, "uv-environment");
  // With a shared target folder, the user's next cargo test would run the checkout's code.
  if (!env.CARGO_TARGET_DIR && sharesCargoTarget(top)) env.CARGO_TARGET_DIR = join(home, "cargo-target");
  return env;
}

/** Poetry finds its virtualenv by the project's path, unless one is active. So the user's is made the active one. */
export async function environmentAround(dir: string, known?: Record<string, string>): Promise<Record<string, string>> {
  if (known || process.env.VIRTUAL_ENV || !existsSync(join(dir, "poetry.lock")) || !which("poetry")) return known ?? {};
  let printed = "";
  const onOutput = (chunk: Buffer, stream: string) => {
    if (stream === "stdout") printed += chunk;
  };
  await spawnCommand({ file: "poetry", args: ["env", "info", "--path"] }, { cwd: dir, timeoutMs: 60_000, onOutput });
  const venv = printed.trim();
  return isAbsolute(venv) && isVirtualEnv(venv) ? { VIRTUAL_ENV: venv } : {};
}

function sharesCargoTarget(top: string): boolean {
  const { CARGO_TARGET_DIR, CARGO_BUILD_TARGET_DIR, CARGO_HOME = join(homedir(), ".cargo") } = process.env;
  const configs = [CARGO_HOME, join(top, ".cargo")].map((folder) => readIfThere(join(folder, "config.toml")) ?? "");
  return !!(CARGO_TARGET_DIR || CARGO_BUILD_TARGET_DIR) || configs.some((text) => text.includes("target-dir"));
}
