import { existsSync, readdirSync } from "node:fs";
import { join } from "node:path";
import { attempt, messageOf } from "../../common/errors.ts";
import { readJson, stampOf, writeAtomic } from "../../common/files.ts";
import { LIMITS } from "../../common/limits.ts";
import { isLitter } from "../../common/platform.ts";
import { digest, firstFew } from "../../common/text.ts";
import { createRef } from "../../git/history.ts";
import type { GitPath } from "../../git/paths.ts";
import { absolutePath, toText } from "../../git/paths.ts";
import type { Repo } from "../../git/repo.ts";
import { snapshotTree, type TreeState } from "../../git/snapshot.ts";
import { pathsIn } from "../../git/trees.ts";
import { Halt, type Snapshot } from "../../state/events.ts";
import type { Loop } from "../../store/loop.ts";
import { reportWithheld } from "../ownership/observe.ts";
import { ownershipOf } from "../ownership/rule.ts";
import { recordSecretFiles } from "../secrets/mask.ts";
import { noteForms } from "./file-modes.ts";

export function refsOf(id: string): string {
  return `refs/ralph/runs/${id}`;
}

/** Notes how the files are now, and keeps that in git where it can. A failure is reported. */
export function takeSnapshot(loop: Loop): Promise<Snapshot> {
  return capture(loop, () => {});
}

/** The same, as an iteration's checkpoint. */
export function takeCheckpoint(loop: Loop, iteration: number): Promise<Snapshot> {
  return capture(loop, (state) => recordCheckpoint(loop, iteration, state));
}

/** Spares a second snapshot when no command has run since the first. Not for work that changes files by itself. */
export async function latestSnapshot(loop: Loop): Promise<Snapshot> {
  return loop.snapshot ?? takeSnapshot(loop);
}

async function capture(loop: Loop, onKept: (state: TreeState) => void): Promise<Snapshot> {
  try {
    const state = loop.repo && !loop.settings.no_checkpoints ? await keepTree(loop, loop.repo) : undefined;
    if (state) onKept(state);
    loop.snapshot = snapshotFrom(loop, state);
  } catch (error) {
    if (error instanceof Halt) throw error;
    loop.notice(`The checkpoint failed: ${messageOf(error)}`);
    loop.snapshot = {};
  }
  return loop.snapshot;
}

/** Whether files changed or commits were made; undefined when we cannot tell. */
export function changedBetween(before: Snapshot, after: Snapshot): boolean | undefined {
  return before.fingerprint && after.fingerprint ? before.fingerprint !== after.fingerprint : undefined;
}

/** The work tree as a tree that git will keep, for work that needs one even with checkpoints off. */
export async function keepTree(loop: Loop, repo: Repo): Promise<TreeState> {
  const state = await snapshotTree(repo, loop.path("index"), ownershipOf(loop).isWithheld);
  const { tree } = state;
  const isFirst = !loop.laneName && !existsSync(loop.path("forms.jsonl"));
  const all = isFirst && (await pathsIn(repo, tree));
  noteForms(loop, repo, tree, all || state.changed);
  reportWithheld(loop, state.withheld);
  recordSecretFiles(loop, repo, [...state.withheld, ...state.ignored]);
  if (![loop.lane.before.tree, loop.run.checkpoint?.tree].includes(tree)) {
    await holdTree(loop, repo, tree);
  }
  return state;
}

/** Keeps git from collecting a tree for as long as the run's checkpoints last. */
export async function holdTree(loop: Loop, repo: Repo, tree: string): Promise<string> {
  await createRef(repo, `${refsOf(loop.run.id)}/${tree}`, tree);
  return tree;
}

/** Remembers what a tree leaves out, which restoring it must not delete. */
export function saveLeftOut(loop: Loop, name: string, { ignored, skipped, withheld }: TreeState): void {
  writeAtomic(loop.main.path("left-out", name), JSON.stringify([...ignored, ...skipped, ...withheld]), {
    durable: false,
  });
}

export function leftOut(loop: Loop, name: string): GitPath[] {
  return readJson<GitPath[]>(loop.main.path("left-out", name)) ?? [];
}

function recordCheckpoint(loop: Loop, iteration: number, state: TreeState): void {
  const skipped = firstFew(state.skipped.map(toText), 20);
  const known = loop.run.checkpoint?.skipped ?? [];
  const fresh = skipped.filter((path) => !known.includes(path));
  if (fresh.length)
    loop.notice(`Checkpoints skip nested repositories, and files that are huge or cannot be read: ${fresh.join(", ")}`);
  saveLeftOut(loop, String(iteration), state);
  loop.record({
    type: "checkpoint",
    iteration,
    tree: state.tree,
    head: state.head,
    from: loop.lane.before.tree,
    skipped,
  });
}

export function snapshotFrom(loop: Loop, state?: TreeState): Snapshot {
  const { repo, dir, settings } = loop;
  if (!repo || !state || settings.no_checkpoints) return { fingerprint: survey(dir) };
  // Work in what a checkpoint skips is still work.
  const ownership = ownershipOf(loop);
  const withheld = state.withheld.filter((path) => ownership.of(path) !== "output" && !isLitter(toText(path)));
  const unseen = [...state.skipped, ...withheld.slice(0, LIMITS.filesWithoutGit)]
    .map((path) => absolutePath(repo, path))
    .map((path) => (path.endsWith("/") ? survey(path) : stampOf(path)));
  return { tree: state.tree, fingerprint: digest(state.tree + state.head + unseen.join()) };
}

/** Without a checkpoint, file times still tell whether a small folder changed. */
function survey(dir: string): string | undefined {
  const stamps: string[] = [];
  const folders = [dir];
  for (const folder of folders) {
    for (const entry of attempt(() => readdirSync(folder, { withFileTypes: true })) ?? []) {
      const path = join(folder, entry.name);
      if (entry.name === ".git") stamps.push(`${stampOf(join(path, "logs", "HEAD"))}`);
      else if (entry.name === ".claude" || entry.name === "node_modules" || isLitter(entry.name)) continue;
      else if (entry.isDirectory()) folders.push(path);
      else stamps.push(path + stampOf(path));
      if (stamps.length + folders.length > LIMITS.filesWithoutGit) return undefined;
    }
  }
  return digest(stamps.join());
}
