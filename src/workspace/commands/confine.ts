import { existsSync, mkdirSync, mkdtempSync } from "node:fs";
import { homedir, tmpdir } from "node:os";
import { dirname, join, resolve } from "node:path";
import { builtFile } from "../../common/build.ts";
import { orUndefined } from "../../common/errors.ts";
import { isInside, listFolder, remove } from "../../common/files.ts";
import { gitMaybe } from "../../git/git.ts";
import { hooksOf } from "../../git/hooks.ts";
import type { Repo } from "../../git/repo.ts";
import { createMountPoints, sandboxed } from "../../process/sandbox.ts";
import { asCommand, type Command, type ShellLine, withWords } from "../../process/shell.ts";
import type { Checkout } from "../../store/checkout.ts";
import type { Loop } from "../../store/loop.ts";
import { claudeHome } from "../../store/official.ts";
import { homeOf } from "../places.ts";
import { cachesIn } from "./caches.ts";

let temp: string | undefined;

/** A place outside the project where a command runs. */
export interface Site {
  dir: string;
  /** In the sandbox, this is writable in place of the project. */
  writable: string;
  env: Record<string, string>;
}

/** Applies --sandbox and --wrap to a command. */
export async function confine(
  checkout: Checkout,
  command: Command | ShellLine,
  home: string[],
  site?: Site,
): Promise<Command | ShellLine> {
  const { sandbox, wrap } = checkout.settings;
  const wrapped = wrap ? wrapCommand(wrap, command) : command;
  if (!sandbox) return wrapped;
  const { repo } = checkout;
  const settings = home.map((path) => resolve(homedir(), path) + (path.endsWith("/") ? "/" : ""));
  const guarded = [join(checkout.dir, ".claude/"), ...(repo ? await gitControls(repo) : [])];
  createMountPoints([...settings.filter((path) => path.endsWith("/")), ...guarded]);
  const scratch = temporaryFolder();
  // A folder that is a mount point cannot be renamed, and so cannot be swapped for another.
  const project = [
    repo?.top ?? checkout.dir,
    checkout.dir,
    homeOf(repo?.top ?? checkout.dir),
    ...guarded.flatMap((path) => parentsIn(repo, path)),
  ];
  const inner = asCommand(wrapped);
  const caches = cachesIn(scratch, checkout.dir);
  return sandboxed(
    {
      ...inner,
      env: { ...inner.env, ...caches.env, TMPDIR: scratch, CLAUDE_CODE_TMPDIR: scratch },
    },
    {
      covers: caches.covers,
      writable: [scratch, ...settings, ...(site ? [site.writable] : project)],
      readOnly: [
        ...guarded,
        checkout.loop.store,
        join(repo?.top ?? checkout.dir, ".claude"),
        join(claudeHome(), "plugins"),
        builtFile("."),
      ],
    },
  );
}

/** The prefix is the user's shell text; our own words are quoted after it. */
function wrapCommand(wrap: string, command: Command | ShellLine): ShellLine {
  const { env = {}, ...inner } = asCommand(command);
  const variables = Object.entries(env).map(([name, value]) => `${name}=${value}`);
  return withWords(wrap, [...(variables.length ? ["env", ...variables] : []), inner.file, ...inner.args]);
}

/** This file would point git at another folder's config and hooks, and cannot be mounted over in advance. */
export function tidyAfterSandbox(loop: Loop): void {
  const { settings } = loop;
  if (settings.sandbox && loop.main.repo) remove(join(loop.main.repo.common, "commondir"));
}

/** Everything that tells git what to run. */
async function gitControls(repo: Repo): Promise<string[]> {
  const worktrees = listFolder(join(repo.common, "worktrees")).map((name) => join(repo.common, "worktrees", name));
  const { folder: hooks } = await hooksOf(repo);
  const origins = (await gitMaybe(repo, ["config", "--list", "--show-origin", "--name-only", "-z"])) ?? "";
  const included = origins
    .split("\0")
    .flatMap((origin) => (origin.startsWith("file:") ? resolve(repo.top, origin.slice(5)) : []));
  return [
    ...[repo.common, ...submodules(repo.common)].flatMap((dir) =>
      ["hooks/", "config", "config.worktree"].map((name) => join(dir, name)),
    ),
    ...worktrees.flatMap((dir) => ["commondir", "gitdir", "config.worktree"].map((name) => join(dir, name))),
    ...(repo.gitDir === join(repo.top, ".git") ? [] : [join(repo.top, ".git")]),
    // Husky keeps the scripts that its hooks run one folder up.
    ...[`${hooks.replace(/[\\/]_$/, "")}/`, ...new Set(included)].filter((path) => isInside(repo.top, path)),
  ];
}

function submodules(gitDir: string): string[] {
  const within = (folder: string): string[] =>
    existsSync(join(folder, "HEAD"))
      ? [folder, ...submodules(folder)]
      : listFolder(folder).flatMap((name) => within(join(folder, name)));
  return within(join(gitDir, "modules"));
}

/** The folders above a path, up to the top of the work tree or of git's own folder. */
function parentsIn(repo: Repo | undefined, path: string): string[] {
  const parent = dirname(path);
  return repo && (isInside(repo.top, parent) || isInside(repo.common, parent))
    ? [parent, ...parentsIn(repo, parent)]
    : [];
}

/** One for this process, removed when it exits. */
export function temporaryFolder(): string {
  if (!temp) {
    const folder = mkdtempSync(join(tmpdir(), "ralph-"));
    process.once("exit", () => orUndefined(() => remove(folder)));
    temp = folder;
  }
  mkdirSync(temp, { recursive: true });
  return temp;
}
