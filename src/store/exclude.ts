import { mkdirSync } from "node:fs";
import { dirname, join } from "node:path";
import { appendToFile, readIfThere, TEMP_SUFFIX } from "../common/files.ts";
import { findRepo } from "../git/repo.ts";
import { MARKER_PREFIX, WORKTREES } from "./places.ts";

/** Keeps our files out of git status and git add, without changing a tracked file. */
export function excludeFromGit(dir: string): void {
  const repo = findRepo(dir);
  const [states, markers, temporary] = ["ralph-loop*.local.md", `${MARKER_PREFIX}*`, `.*${TEMP_SUFFIX}`];
  // Without git there is no exclude file, and the agent's first act may be git init.
  const path = repo ? join(repo.common, "info", "exclude") : join(dir, ".claude", ".gitignore");
  const existing = readIfThere(path);
  const patterns = repo
    ? [`**/.claude/${states}`, `**/.claude/${markers}`, temporary, `/${WORKTREES}/`]
    : [states, markers, temporary, "/ralph/", ...(existing === undefined ? ["/.gitignore"] : [])];
  const missing = patterns.filter((pattern) => !existing?.split(/\r?\n/).includes(pattern));
  if (!missing.length) return;
  mkdirSync(dirname(path), { recursive: true });
  appendToFile(path, `${existing ? "\n" : ""}# Ralph\n${missing.join("\n")}\n`);
}
