import { copyFileSync, existsSync, mkdirSync, statSync } from "node:fs";
import { dirname, join } from "node:path";
import { attempt } from "../common/errors.ts";
import { readJson, writeAtomic } from "../common/files.ts";
import { oneLine } from "../common/text.ts";
import { runForResult } from "../gates/command.ts";
import type { GitPath } from "../git/paths.ts";
import { asFolder, onDisk, statOf, toGitPath, toText, withinAny } from "../git/paths.ts";
import type { Repo } from "../git/repo.ts";
import type { TreeState } from "../git/snapshot.ts";
import { listUncommitted } from "../git/status.ts";
import { Halt } from "../rules/events.ts";
import type { Loop } from "../store/loop.ts";
import { noteTest } from "../store/plan-files.ts";
import { ignoredEntries, ignoredHooks } from "../workspace/checkout/ignored.ts";
import { homeOf, originsOf, worktreeFolderOf } from "../workspace/checkout/places.ts";
import { type Destination, environmentFor, linkSiblings, prepareCheckout } from "../workspace/checkout/prepare.ts";
import type { Moves } from "../workspace/checkout/relocate.ts";
import { keepTree } from "../workspace/checkpoints.ts";
import { looksSecret } from "../workspace/file-kinds.ts";
import { forgetIgnored, recordPaths, watchingOutput } from "../workspace/observe.ts";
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
  if (loop.settings.setup) await setUp(loop, loop.settings.setup, hasWork);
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
    return !isTaken && !noteTest(loop)(toGitPath(path));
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
  const isCopied = withinAny(copied.map(toGitPath).flatMap((path) => [path, asFolder(path)]));
  const { ignored } = await listUncommitted(origin);
  recordPaths(loop, "ignored", [...ignored.filter(isCopied), ...hooks.map(({ path }) => asFolder(toGitPath(path)))]);
  const given = { moves, copied, at: Date.now() };
  writeAtomic(loop.path("given.json"), JSON.stringify(given));
  return given;
}

async function setUp(loop: Loop, setup: string, hasWork: boolean): Promise<void> {
  const run = () => runForResult(loop, setup, `setup-${loop.laneName}`);
  const { ok, summary, detail = "", log } = await watchingOutput(loop, !hasWork, run);
  if (ok) return;
  const reason = `--setup ${summary}: ${oneLine(detail.slice(-200))} (see ${log}). Correct it, and resume with --setup`;
  throw new Halt({ status: "failed", reason });
}

/** Files that stay out of git, and that were written in the worktree after it was prepared. */
export function ownWithheld(loop: Loop, { withheld, ignored }: TreeState): GitPath[] {
  const { at = 0 } = givenTo(loop) ?? {};
  const files = [...withheld, ...ignored].filter((path) => looksSecret(toText(path)));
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
  forgetIgnored(
    lane,
    state.withheld.filter((path) => isRewritten(path) && !looksSecret(toText(path))),
  );
  for (const path of lane.settings.setup
    ? state.withheld.filter((path) => looksSecret(toText(path)))
    : ownWithheld(lane, state)) {
    const copy = lane.main.path("kept", lane.laneName, toText(path));
    if (!existsSync(copy)) lane.notice(`${toText(path)} will not land, and a copy is kept in ${dirname(copy)}`);
    mkdirSync(dirname(copy), { recursive: true, mode: 0o700 });
    attempt(() => copyFileSync(onDisk(repo, path), copy));
  }
}
