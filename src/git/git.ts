import { existsSync, statSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { InputError } from "../common/errors.ts";
import { oneLine } from "../common/text.ts";
import { showDuration } from "../common/units.ts";
import { type Exit, spawnCommand } from "../process/spawn.ts";
import type { GitPath } from "./paths.ts";
import { bytesOf, fromBytes } from "./paths.ts";
import type { Repo } from "./repo.ts";
import { OWN_SETTINGS } from "./settings.ts";

export interface GitOptions {
  /** An index file to use in place of the user's. */
  index?: string;
  input?: string;
  /** In place of input, for a command that takes -z and --stdin. */
  paths?: readonly GitPath[];
  /** latin1 carries file names that are not UTF-8 there and back. */
  encoding?: "utf8" | "latin1";
  env?: Record<string, string | undefined>;
  /** Takes the output in place of the result, for output of any size. */
  stream?(chunk: Buffer): void;
  /** Exit codes besides 0 that are no failure. */
  accept?: number[];
}

/** Time for a command that is merely finishing, and for those that leave a stopped run in order. */
const AFTER_ABORT_MS = 3000;
const LOCK_WAIT_MS = 15_000;

/** Git ran, and said no. */
class GitError extends Error {}

export async function git(repo: Repo, args: string[], options: GitOptions = {}): Promise<string> {
  for (let tries = 0; ; tries++) {
    const { exit, stdout, stderr } = await runGit(repo, args, options);
    if (exit.code === 0 || options.accept?.includes(exit.code ?? -1)) return stdout;
    if (options.index || tries > 3 || !stderr.includes("index.lock")) {
      throw new GitError(`git ${args[0]} failed: ${oneLine(stderr, 400) || exit.summary}`);
    }
    await awaitIndexLock(repo);
  }
}

/** An editor's git holds the index for a moment now and then. Throws if it stays held. */
export async function awaitIndexLock({ gitDir, limits }: Repo): Promise<void> {
  const lock = join(gitDir, "index.lock");
  for (const deadline = Date.now() + LOCK_WAIT_MS; existsSync(lock); await sleep(100)) {
    limits?.signal?.throwIfAborted();
    if (Date.now() < deadline) continue;
    throw new InputError(`Git's index is locked. If no other git command is running, delete ${lock}`);
  }
}

async function runGit(
  repo: Repo,
  args: string[],
  options: GitOptions,
): Promise<{ exit: Exit; stdout: string; stderr: string }> {
  const { index, paths, encoding = paths ? "latin1" : "utf8", stream } = options;
  const input = paths ? nulSeparated(paths.map(bytesOf)) : options.input;
  const { limits } = repo;
  const chunks = { stdout: [] as Buffer[], stderr: [] as Buffer[] };
  const cut = new AbortController();
  let timer: NodeJS.Timeout | undefined;
  const cutSoon = () => {
    timer = setTimeout(() => cut.abort(), AFTER_ABORT_MS);
  };
  if (limits?.signal?.aborted) cutSoon();
  else limits?.signal?.addEventListener("abort", cutSoon);
  const timeoutMs = limits?.timeoutMs();
  const exit = await spawnCommand(
    { file: "git", args: [...OWN_SETTINGS, ...args] },
    {
      cwd: repo.top,
      // The repository is named, so that nothing can redirect the command.
      env: {
        GIT_DIR: repo.gitDir,
        GIT_WORK_TREE: repo.top,
        GIT_INDEX_FILE: index,
        GIT_OPTIONAL_LOCKS: "0",
        ...options.env,
      },
      input: input === undefined ? undefined : Buffer.from(input, encoding),
      timeoutMs,
      signal: cut.signal,
      onOutput: (chunk, name) => (stream && name === "stdout" ? stream(chunk) : chunks[name].push(chunk)),
    },
  ).finally(() => {
    clearTimeout(timer);
    limits?.signal?.removeEventListener("abort", cutSoon);
  });
  if (cut.signal.aborted && exit.code !== 0) limits?.signal?.throwIfAborted();
  if (exit.timedOut) throw limits?.onHang(hangOf(`git ${args[0]}`, timeoutMs ?? 0));
  const stdout = Buffer.concat(chunks.stdout).toString(encoding).replace(/\n$/, "");
  return { exit, stdout, stderr: Buffer.concat(chunks.stderr).toString() };
}

export function hangOf(command: string, ms: number): string {
  return `${command} did not finish in ${showDuration(ms)}. Run it by hand, and see whether a filter or a signing key waits for you`;
}

/** For commands that print a list with -z. */
export async function gitList(repo: Repo, args: string[], options?: GitOptions): Promise<string[]> {
  return (await git(repo, args, options)).split("\0").filter(Boolean);
}

/** For commands that print paths with -z. */
export async function gitPaths(repo: Repo, args: string[], options?: GitOptions): Promise<GitPath[]> {
  return (await gitList(repo, args, { ...options, encoding: "latin1" })).map(fromBytes);
}

export async function bytesFrom(repo: Repo, args: string[]): Promise<Buffer> {
  const chunks: Buffer[] = [];
  await git(repo, args, { stream: (chunk) => chunks.push(chunk) });
  return Buffer.concat(chunks);
}

/** For questions that git answers by failing. */
export function gitMaybe(repo: Repo, args: string[], options?: GitOptions): Promise<string | undefined> {
  return unlessRefused(git(repo, args, options));
}

/** The work's result, or undefined if git says no. A command that was cut short has not answered, and still throws. */
export function unlessRefused<T>(work: Promise<T>): Promise<T | undefined> {
  return work.catch((error: unknown) => {
    if (error instanceof GitError) return undefined;
    throw error;
  });
}

export function nulSeparated(paths: readonly string[]): string {
  return paths.map((path) => `${path}\0`).join("");
}

export async function isTracked(repo: Repo | undefined, path: string): Promise<boolean> {
  return !!repo && !!(await gitMaybe(repo, ["--literal-pathspecs", "ls-files", "--", path]));
}

/** Ours name the repository, and so pass a check that the agent's git and the user's hooks would not. */
export async function requireTrusted({ top }: Repo): Promise<void> {
  if (process.getuid?.() === statSync(top).uid && statSync(join(top, ".git")).uid === statSync(top).uid) return;
  let said = "";
  const onOutput = (chunk: Buffer) => (said += chunk);
  await spawnCommand({ file: "git", args: ["rev-parse", "--git-dir"] }, { cwd: top, timeoutMs: 20_000, onOutput });
  const fix = /git config --global --add safe\.directory .*/.exec(said)?.[0];
  if (fix)
    throw new InputError(
      `Git refuses ${top}, since another user owns it. If you trust it, type: ${oneLine(fix, 1000)}`,
    );
}
