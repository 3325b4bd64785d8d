import { existsSync, readFileSync, statSync } from "node:fs";
import { dirname, join, resolve } from "node:path";

export interface Repo {
  /** The top of the work tree. */
  top: string;
  gitDir: string;
  /** Shared by all worktrees. */
  common: string;
  limits?: GitLimits;
}

/** Git runs the user's filters and signing programs, and those can hang. */
export interface GitLimits {
  timeoutMs(): number;
  /** Once this is aborted, a command has a few seconds more. */
  signal?: AbortSignal;
  /** Gets what happened, with the fix, and returns what to throw. */
  onHang(problem: string): unknown;
}

/** Finds the repository around a folder without starting git, which the hook has no time for. */
export function findRepo(from: string): Repo | undefined {
  for (let top = from; ; top = dirname(top)) {
    let gitDir = join(top, ".git");
    if (statSync(gitDir, { throwIfNoEntry: false })?.isFile()) {
      gitDir = resolve(top, readFileSync(gitDir, "utf8").replace("gitdir:", "").trim());
    }
    if (existsSync(join(gitDir, "HEAD"))) {
      const pointer = join(gitDir, "commondir");
      const common = existsSync(pointer) ? resolve(gitDir, readFileSync(pointer, "utf8").trim()) : gitDir;
      return { top, gitDir, common };
    }
    if (top === dirname(top)) return undefined;
  }
}
