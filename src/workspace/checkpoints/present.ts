// The files of an iteration that has no checkpoint, since it is going on or was killed.

import { remove } from "../../common/files.ts";
import { unlessRefused } from "../../git/git.ts";
import { snapshotTree } from "../../git/snapshot.ts";
import type { Checkout } from "../../store/checkout.ts";
import { lastSignOfLife } from "../../store/heartbeat.ts";
import type { Loop } from "../../store/loop.ts";
import { isDriven } from "../../store/runs.ts";
import { ownershipOf } from "../ownership/rule.ts";
import { treeAtStop } from "../ownership/user-changes.ts";

export interface PresentFiles {
  tree: string;
  /** Files have changed since the run's last sign of life, and are left as they were. */
  hasLaterChanges: boolean;
}

/** Journals nothing, and leaves the driver's index alone. Undefined if the files cannot be read. */
export async function presentFiles(checkout: Checkout): Promise<PresentFiles | undefined> {
  const { repo, loop, run } = checkout;
  if (!repo || run.settings.no_checkpoints) return undefined;
  const index = loop.path(`index-${process.pid}`);
  const now = await unlessRefused(snapshotTree(repo, index, ownershipOf(checkout).isWithheld));
  remove(index);
  if (!now) return undefined;
  const stopPoint = run.status === "running" ? { time: lastSignOfLife(loop) } : run.stopPoint;
  const tree = isDriven(loop) || !stopPoint ? now.tree : await treeAtStop(checkout, repo, stopPoint, now.tree);
  return { tree, hasLaterChanges: tree !== now.tree };
}

export interface OpenIteration {
  iteration: number;
  lane: string;
  from: string;
  tree: string;
}

export async function iterationsWithoutCheckpoint(loop: Loop): Promise<OpenIteration[]> {
  const found: OpenIteration[] = [];
  for (const [lane, { open, checkpoint, iteration, before }] of Object.entries(loop.run.lanes)) {
    if (!open || checkpoint || !before.tree) continue;
    const files = await presentFiles(lane ? loop.storyCheckout(lane) : loop.main);
    if (files) found.push({ iteration, lane, from: before.tree, tree: files.tree });
  }
  return found.sort((a, b) => a.iteration - b.iteration);
}
