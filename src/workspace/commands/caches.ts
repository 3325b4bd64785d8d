// In the sandbox, tools write to caches of their own, so that the agent cannot leave code in the user's.

import { cpSync, existsSync, mkdirSync, symlinkSync } from "node:fs";
import { homedir } from "node:os";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { orUndefined } from "../../common/errors.ts";
import { listFolder } from "../../common/files.ts";

/** Each begins empty, and fills from the network. */
const VARIABLES = [
  "npm_config_cache",
  "pnpm_config_cache_dir",
  "YARN_GLOBAL_FOLDER",
  "BUN_INSTALL_CACHE_DIR",
  "DENO_DIR",
  "UV_CACHE_DIR",
  "PIP_CACHE_DIR",
  "GOCACHE",
  "GOMODCACHE",
  "CCACHE_DIR",
];
const GO_DEFAULT = "https://proxy.golang.org,direct";
/** In the user's cache folder, these are written in every use. The rest, such as browsers, are only read. */
const WRITTEN = /^(pnpm|yarn|composer|golangci-lint|staticcheck|typescript|pre-commit|node-gyp|zig|sccache|ralph)$/;

export interface Caches {
  env: Record<string, string>;
  /** Folders of the user's that a tool knows by path, each with the empty one that is mounted over it. */
  covers: [path: string, standIn: string][];
}

export function cachesIn(folder: string, project: string): Caches {
  const { XDG_CACHE_HOME, XDG_DATA_HOME, CARGO_HOME, PNPM_HOME, GOMODCACHE, GOPATH, GOPROXY } = process.env;
  const own = (name: string) => join(folder, "caches", name);
  const env = Object.fromEntries(VARIABLES.map((name) => [name, own(name)]));
  env.XDG_CACHE_HOME = linksTo(XDG_CACHE_HOME || join(homedir(), ".cache"), own("xdg"), WRITTEN);

  // What the user has downloaded serves as a proxy, so that Go still works with no network.
  const downloads = join(GOMODCACHE || join(GOPATH || join(homedir(), "go"), "pkg", "mod"), "cache", "download");
  if (existsSync(downloads)) env.GOPROXY = `${pathToFileURL(downloads).href},${GOPROXY || GO_DEFAULT}`;
  env.GOFLAGS = `${process.env.GOFLAGS ?? ""} -modcacherw`.trim();

  const hasCrate = [".", ...listFolder(project)].some((name) => existsSync(join(project, name, "Cargo.toml")));
  if (hasCrate) env.CARGO_HOME = cargoHome(CARGO_HOME || join(homedir(), ".cargo"), own("cargo"));
  // A node_modules names its store, and pnpm refuses any other.
  const pnpm = PNPM_HOME || join(XDG_DATA_HOME || join(homedir(), ".local", "share"), "pnpm");
  const hasStore = existsSync(join(pnpm, "store"));
  mkdirSync(own("pnpm"), { recursive: true });
  return hasStore
    ? { env, covers: [[join(pnpm, "store"), own("pnpm")]] }
    : { env: { ...env, PNPM_HOME: own("pnpm") }, covers: [] };
}

/** A folder in which new things can be made, and that shows what the user's has, except for some. */
function linksTo(users: string, own: string, except: RegExp): string {
  if (existsSync(own)) return own;
  mkdirSync(own, { recursive: true });
  for (const name of listFolder(users).filter((each) => !except.test(each)))
    orUndefined(() => symlinkSync(join(users, name), join(own, name)));
  return own;
}

/** With the user's settings, and the crates that they have. */
function cargoHome(users: string, own: string): string {
  if (existsSync(own)) return own;
  linksTo(users, own, /^(registry|git|\..*)$/);
  orUndefined(() => cpSync(join(users, "registry", "index"), join(own, "registry", "index"), { recursive: true }));
  for (const registry of listFolder(join(users, "registry", "cache")))
    linksTo(join(users, "registry", "cache", registry), join(own, "registry", "cache", registry), /^$/);
  return own;
}
