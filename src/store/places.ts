// The hook loads this on every turn of every session, so it uses no library.
import { existsSync, readdirSync, readFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { findRepo } from "../git/repo.ts";

export const MAIN_FILE = "ralph-loop.local.md";
export const MARKER_PREFIX = "ralph-running.";
export const WORKTREES = ".ralph-worktrees";
/** Set for the agents that we start. */
export const AGENT_VARIABLE = "RALPH_RUN";

/** Where new runs of this folder are kept. */
export function storeOf(dir: string): string {
  const repo = findRepo(dir);
  return repo ? join(repo.common, "ralph") : join(dir, ".claude", "ralph");
}

/** Every place that may hold runs of this folder: a project can gain git in the middle of a loop. */
export function storesAround(dir: string): string[] {
  const repo = findRepo(dir);
  const stores = repo ? [join(repo.common, "ralph")] : [];
  for (let at = dir; ; at = dirname(at)) {
    const store = join(at, ".claude", "ralph");
    if (existsSync(store)) return [...stores, store];
    if (at === repo?.top || at === dirname(at)) return stores;
  }
}

export function stateFilesIn(dir: string): string[] {
  const folder = join(dir, ".claude");
  if (!existsSync(folder)) return [];
  const names = readdirSync(folder).filter((name) => /^ralph-loop(\.[\w-]+)?\.local\.md$/.test(name));
  return names.map((name) => join(folder, name));
}

/** A file that names the session's run. It outlives the state file, so that a deletion is noticed. */
export function sessionPointer(store: string, session: string): string {
  return join(store, "sessions", encodeURIComponent(session).replaceAll(".", "%2E"));
}

export function runFolderOf(dir: string, session: string): string | undefined {
  const store = storesAround(dir).find((each) => existsSync(sessionPointer(each, session)));
  return store && join(store, "runs", readFileSync(sessionPointer(store, session), "utf8"));
}

/** Whether a tool call's input names a state file, whole or by a pattern. */
export function namesStateFile(input: unknown): boolean {
  return /ralph-loop[\w.*-]*(\.md|\*)|\.claude[\\/]+[\w*-]*\*[\w.*-]*\.md/.test(JSON.stringify(input) ?? "");
}
