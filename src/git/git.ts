import { devNull } from "node:os";
import { oneLine } from "../common/text.ts";
import { spawnCommand } from "../process/spawn.ts";
import type { Repo } from "./repo.ts";

export interface GitOptions {
  /** An index file to use in place of the user's. */
  index?: string;
  input?: string;
  /** latin1 carries file names that are not UTF-8 there and back. */
  encoding?: "utf8" | "latin1";
  env?: Record<string, string>;
  /** Takes the output in place of the result, for output of any size. */
  stream?(chunk: Buffer): void;
  /** Exit codes besides 0 that are no failure. */
  accept?: number[];
}

/** Our own git commands run no hook or monitor, and name the repository so that nothing can redirect them. */
const QUIET = [`core.hooksPath=${devNull}`, "core.fsmonitor=false", "core.safecrlf=false", "core.quotePath=false"];

export async function git(repo: Repo, args: string[], options: GitOptions = {}): Promise<string> {
  const { index, input, encoding = "utf8", stream, accept = [] } = options;
  const chunks = { stdout: [] as Buffer[], stderr: [] as Buffer[] };
  const exit = await spawnCommand(
    { file: "git", args: [...QUIET.flatMap((setting) => ["-c", setting]), ...args] },
    {
      cwd: repo.top,
      env: {
        GIT_DIR: repo.gitDir,
        GIT_WORK_TREE: repo.top,
        GIT_INDEX_FILE: index,
        GIT_OPTIONAL_LOCKS: "0",
        ...options.env,
      },
      input: input === undefined ? undefined : Buffer.from(input, encoding),
      onOutput: (chunk, name) => (stream && name === "stdout" ? stream(chunk) : chunks[name].push(chunk)),
    },
  );
  if (exit.code !== 0 && !accept.includes(exit.code ?? -1)) {
    const said = oneLine(Buffer.concat(chunks.stderr).toString(), 400);
    throw new Error(`git ${args[0]} failed: ${said || exit.summary}`);
  }
  return Buffer.concat(chunks.stdout).toString(encoding).replace(/\n$/, "");
}

/** For commands that print a list with -z. */
export async function gitList(repo: Repo, args: string[], options?: GitOptions): Promise<string[]> {
  return (await git(repo, args, options)).split("\0").filter(Boolean);
}

/** For questions that git answers by failing. */
export function gitMaybe(repo: Repo, args: string[], options?: GitOptions): Promise<string | undefined> {
  return git(repo, args, options).catch(() => undefined);
}

export function nulSeparated(paths: readonly string[]): string {
  return paths.map((path) => `${path}\0`).join("");
}

export async function isTracked(repo: Repo | undefined, path: string): Promise<boolean> {
  return !!repo && !!(await gitMaybe(repo, ["--literal-pathspecs", "ls-files", "--", path]));
}
