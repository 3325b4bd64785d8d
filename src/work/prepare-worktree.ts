import { copyFileSync, existsSync, mkdirSync, statSync } from "node:fs";
import { dirname, join } from "node:path";
import { attempt } from "../common/errors.ts";
import { readJson, writeAtomic } from "../common/files.ts";
import { oneLine } from "../common/text.ts";
import { runForResult } from "../gates/command.ts";
import { changedPaths } from "../git/diff.ts";
import type { GitPath } from "../git/paths.ts";
import { onDisk, statOf, toGitPath, toText } from "../git/paths.ts";
import type { Repo } from "../git/repo.ts";
import type { TreeState } from "../git/snapshot.ts";
import { Halt } from "../rules/events.ts";
import type { Loop } from "../store/loop.ts";
import { paperTest } from "../store/plan-files.ts";
import { ignoredEntries, ignoredHooks } from "../workspace/checkout/ignored.ts";
import { homeOf, originsOf, worktreeFolderOf } from "../workspace/checkout/places.ts";
import { type Destination, environmentFor, linkSiblings, prepareCheckout } from "../workspace/checkout/prepare.ts";
import type { Moves } from "../workspace/checkout/relocate.ts";
import { keepTree } from "../workspace/checkpoints.ts";
import { looksSecret, stopWithholding, withholdToo } from "../workspace/withheld.ts";
import { repoOf } from "./repo.ts";

/** What a worktree was given when it was made. */
interface Given {
  moves: Moves;
  /** Paths from its top. */
  copied: string[];
  at: number;
}

/**
 * Readies a worktree for real work, whenever it is opened: ignored files or --setup, the user's hooks, and the
 * environment. The copying is done once, since later it would undo what the agent has installed. `hasWork` says that
 * an agent has been there already.
 */
export async function prepareWorktree(loop: Loop, origin: Repo, hasWork: boolean): Promise<void> {
  const { top } = repoOf(loop);
  const destination = { top, home: homeOf(top), around: loop.laneName ? dirname(top) : worktreeFolderOf(loop) };
  const given = givenTo(loop) ?? (await copyIgnored(loop, origin, destination, hasWork));
  loop.env = environmentFor(destination, given.moves);
  if (loop.settings.setup) await setUp(loop, loop.settings.setup);
}

function givenTo(loop: Loop): Given | undefined {
  return readJson<Given>(loop.path("given.json"));
}

async function copyIgnored(loop: Loop, origin: Repo, destination: Destination, hasWork: boolean): Promise<Given> {
  const hooks = await ignoredHooks(origin);
  const wanted = loop.settings.setup ? hooks : [...hooks, ...(await ignoredEntries(origin))];
  const entries = [...new Map(wanted.map((entry) => [entry.path, entry])).values()].filter(({ path }) => {
    const isTaken =
      existsSync(join(destination.top, path)) && (hasWork || !statSync(join(destination.top, path)).isDirectory());
    return !isTaken && !paperTest(loop)(toGitPath(path));
  });
  mkdirSync(destination.home, { recursive: true });
  await linkSiblings(destination, loop.homeRepo ?? origin);
  const { moves, copied, leftOut } = await prepareCheckout(destination, originsOf(loop).slice(1), entries, loop.signal);
  if (leftOut.length) {
    loop.notice(
      `Too large to copy into the worktree: ${oneLine(leftOut.join(", "), 500)}. If it is needed, give --setup.`,
    );
  }
  // They may be ignored only by a rule that the user has not committed.
  withholdToo(loop, { ignored: copied.flatMap((path) => [toGitPath(path), toGitPath(`${path}/`)]) });
  const given = { moves, copied, at: Date.now() };
  writeAtomic(loop.path("given.json"), JSON.stringify(given));
  return given;
}

async function setUp(loop: Loop, setup: string): Promise<void> {
  const repo = repoOf(loop);
  const before = await keepTree(loop, repo);
  const { ok, summary, detail = "", log } = await runForResult(loop, setup, `setup-${loop.laneName}`);
  if (!ok) {
    const reason = `--setup ${summary}: ${oneLine(detail.slice(-200))} (see ${log}). Correct it, and resume with --setup`;
    throw new Halt({ status: "failed", reason });
  }
  const after = await keepTree(loop, repo);
  const nested = after.skipped.filter((path) => !before.skipped.includes(path));
  const made = (await changedPaths(repo, before.tree, after.tree, ["--diff-filter=A"])).map(toText);
  made.push(...nested.map((path) => toText(path).replace(/\/$/, "")));
  if (!existsSync(loop.path("setup.json"))) writeAtomic(loop.path("setup.json"), JSON.stringify(made));
}

/** Files that stay out of git, and that were written in the worktree after it was prepared. */
export function ownWithheld(loop: Loop, { withheld, ignored }: TreeState): GitPath[] {
  const { at = 0 } = givenTo(loop) ?? {};
  const files = [...withheld, ...ignored].filter(looksSecret);
  return files.filter((path) => (statOf(repoOf(loop), path)?.mtimeMs ?? 0) > at);
}

/**
 * After an iteration in a story's worktree, which will be removed. A copied file that the story has rewritten and stopped
 * ignoring is the story's. A secret that it made is kept in the run's folder.
 */
export async function sortOutWithheld(lane: Loop): Promise<void> {
  const repo = repoOf(lane);
  const { copied = [], at = 0 } = givenTo(lane) ?? {};
  const state = await keepTree(lane, repo);
  const isRewritten = (path: GitPath) => copied.includes(toText(path)) && (statOf(repo, path)?.mtimeMs ?? 0) > at;
  stopWithholding(
    lane,
    state.withheld.filter((path) => isRewritten(path) && !looksSecret(path)),
  );
  for (const path of lane.settings.setup ? state.withheld.filter(looksSecret) : ownWithheld(lane, state)) {
    const copy = lane.main.path("kept", lane.laneName, toText(path));
    if (!existsSync(copy)) lane.notice(`${toText(path)} will not land, and a copy is kept in ${dirname(copy)}`);
    mkdirSync(dirname(copy), { recursive: true, mode: 0o700 });
    attempt(() => copyFileSync(onDisk(repo, path), copy));
  }
}
