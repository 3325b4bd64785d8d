import { existsSync, readdirSync } from "node:fs";
import { join } from "node:path";
import { messageOf, orUndefined } from "../../common/errors.ts";
import { readIfThere, readJson, stampOf, writeAtomic } from "../../common/files.ts";
import { LIMITS } from "../../common/limits.ts";
import { isLitter } from "../../common/platform.ts";
import { TEXTS } from "../../common/schemas.ts";
import { digest, firstFew } from "../../common/text.ts";
import { createRef } from "../../git/history.ts";
import type { GitPath } from "../../git/paths.ts";
import { absolutePath, fromBytes, toText } from "../../git/paths.ts";
import type { Repo } from "../../git/repo.ts";
import { allLeftOut, snapshotTree, type TreeState } from "../../git/snapshot.ts";
import { pathsIn } from "../../git/trees.ts";
import { Halt, type Snapshot } from "../../state/events.ts";
import type { Checkout } from "../../store/checkout.ts";
import type { Loop } from "../../store/loop.ts";
import { recordMovedFiles } from "../ownership/moved.ts";
import { reportWithheld } from "../ownership/observe.ts";
import { ownershipOf } from "../ownership/rule.ts";
import { recordSecretFiles } from "../secrets/mask.ts";
import { noteFileModes } from "./file-modes.ts";

export function refsOf(id: string): string {
  return `refs/ralph/runs/${id}`;
}

/** Notes how the files are now, and keeps that in git where it can. A failure is reported. */
export function takeSnapshot(checkout: Checkout): Promise<Snapshot> {
  return capture(checkout, () => {});
}

/** Takes a snapshot, and journals it as an iteration's checkpoint. */
export function takeCheckpoint(checkout: Checkout, iteration: number): Promise<Snapshot> {
  return capture(checkout, (state) => recordCheckpoint(checkout, iteration, state));
}

/** Spares a second snapshot when no command has run since the first. Not for work that changes files by itself. */
export async function latestSnapshot(checkout: Checkout): Promise<Snapshot> {
  return checkout.snapshot ?? takeSnapshot(checkout);
}

async function capture(checkout: Checkout, onKept: (state: TreeState) => void): Promise<Snapshot> {
  try {
    const state =
      checkout.repo && !checkout.settings.no_checkpoints ? await keepTree(checkout, checkout.repo) : undefined;
    if (state) onKept(state);
    checkout.snapshot = { ...snapshotFrom(checkout, state), state };
  } catch (error) {
    if (error instanceof Halt) throw error;
    checkout.notice(`The checkpoint failed: ${messageOf(error)}`);
    checkout.snapshot = {};
  }
  return checkout.snapshot;
}

/** Whether files changed or commits were made; undefined when we cannot tell. */
export function changedBetween(before: Snapshot, after: Snapshot): boolean | undefined {
  return before.fingerprint && after.fingerprint ? before.fingerprint !== after.fingerprint : undefined;
}

/** The work tree as a tree that git will keep, for work that needs one even with checkpoints off. */
export async function keepTree(checkout: Checkout, repo: Repo): Promise<TreeState> {
  const look = () => snapshotTree(repo, checkout.path("index"), ownershipOf(checkout).isWithheld);
  const first = await look();
  const state = (await recordMovedFiles(checkout, repo, first.leftOut.withheld)) ? await look() : first;
  const { tree } = state;
  const isFirst = !checkout.name && !existsSync(checkout.path("forms.jsonl"));
  const all = isFirst && (await pathsIn(repo, tree));
  noteFileModes(checkout, repo, tree, all || state.changed);
  reportWithheld(checkout, state.leftOut.withheld);
  recordSecretFiles(checkout.loop, repo, [...state.leftOut.withheld, ...state.leftOut.ignored]);
  if (![checkout.lane.before.tree, checkout.run.checkpoint?.tree].includes(tree)) {
    await holdTree(checkout.loop, repo, tree);
  }
  return state;
}

/** Keeps git from collecting a tree for as long as the run's checkpoints last. */
export async function holdTree(loop: Loop, repo: Repo, tree: string): Promise<string> {
  await createRef(repo, `${refsOf(loop.run.id)}/${tree}`, tree);
  return tree;
}

/** Remembers what a tree leaves out, which restoring it must not delete. */
export function saveLeftOut(loop: Loop, name: string, state: TreeState): void {
  const [path, paths] = [loop.path("left-out", name), JSON.stringify(allLeftOut(state))];
  if (readIfThere(path) !== paths) writeAtomic(path, paths, { durable: false });
}

export function leftOut(loop: Loop, name: string): GitPath[] {
  return readJson(loop.path("left-out", name), TEXTS)?.map(fromBytes) ?? [];
}

function recordCheckpoint(checkout: Checkout, iteration: number, state: TreeState): void {
  const skipped = firstFew(state.leftOut.unstorable.map(toText), 20);
  const known = checkout.run.checkpoint?.skipped ?? [];
  const fresh = skipped.filter((path) => !known.includes(path));
  if (fresh.length)
    checkout.notice(
      `Checkpoints skip nested repositories, and files that are huge or cannot be read: ${fresh.join(", ")}`,
    );
  saveLeftOut(checkout.loop, String(iteration), state);
  checkout.record({
    type: "checkpoint",
    iteration,
    tree: state.tree,
    head: state.head,
    from: checkout.lane.before.tree,
    skipped,
  });
}

export function snapshotFrom(checkout: Checkout, state?: TreeState): Snapshot {
  const { repo, dir, settings } = checkout;
  if (!repo || !state || settings.no_checkpoints) return { fingerprint: survey(dir) };
  // Work in what a checkpoint skips is still work.
  const ownership = ownershipOf(checkout);
  const withheld = state.leftOut.withheld.filter((path) => ownership.of(path) !== "output" && !isLitter(toText(path)));
  const unseen = [...state.leftOut.unstorable, ...withheld.slice(0, LIMITS.filesWithoutGit)]
    .map((path) => absolutePath(repo, path))
    .map((path) => (path.endsWith("/") ? survey(path) : stampOf(path)));
  return { tree: state.tree, fingerprint: digest(state.tree + state.head + unseen.join()) };
}

/** Without a checkpoint, file times still tell whether a small folder changed. */
function survey(dir: string): string | undefined {
  const stamps: string[] = [];
  const folders = [dir];
  for (const folder of folders) {
    for (const entry of orUndefined(() => readdirSync(folder, { withFileTypes: true })) ?? []) {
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
