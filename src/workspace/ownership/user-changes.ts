// What changes while a run is stopped is the user's. This is where that is told from the run's own work.

import { firstFew } from "../../common/text.ts";
import { gitMaybe, unlessRefused } from "../../git/git.ts";
import type { GitPath } from "../../git/paths.ts";
import { foldersAbove, statOf, toGitPath, toText } from "../../git/paths.ts";
import type { Repo } from "../../git/repo.ts";
import type { TreeState } from "../../git/snapshot.ts";
import { type Difference, differences, transfer, withFiles } from "../../git/trees.ts";
import type { EventOf, Standstill } from "../../state/events.ts";
import type { Loop } from "../../store/loop.ts";
import { holdTree, keepTree } from "../checkpoints/take.ts";

export interface UserChanges {
  /** The files when the run stopped, and now. */
  from: string;
  now: TreeState;
  /** By path. */
  files: Map<GitPath, Difference>;
}

export async function userChangesSince(loop: Loop, repo: Repo, standstill: Standstill): Promise<UserChanges> {
  const now = await keepTree(loop, repo);
  const from = await holdTree(loop, repo, await treeAtStandstill(loop, repo, standstill, now.tree));
  return { from, now, files: await differences(repo, from, now.tree) };
}

/** A run that was killed took no snapshot, so what has been written since its last sign of life is taken back. */
export async function treeAtStandstill(
  loop: Loop,
  repo: Repo,
  { tree, time }: Standstill,
  now: string,
): Promise<string> {
  const exists = async (each?: string) => !!each && !!(await gitMaybe(repo, ["cat-file", "-t", each]));
  if (tree && !loop.laneName && (await exists(tree))) return tree;
  const known = loop.lane.known ?? loop.lane.story?.tree ?? loop.lane.base;
  if (!known || !(await exists(known))) return now;
  const newer = [...(await differences(repo, known, now))].filter(([path]) => writtenAt(repo, path) > time);
  return withFiles(repo, now, new Map(newer.map(([path, { before }]) => [path, before])));
}

/** For a file that is gone, when its folder last changed. */
function writtenAt(repo: Repo, path: GitPath): number {
  const nearest = [path, ...foldersAbove(path), toGitPath(".")].map((each) => statOf(repo, each)).find(Boolean);
  return nearest?.mtimeMs ?? 0;
}

/** A tree with the user's changes in it, so that comparing with it shows only the agent's. */
export async function withUserChanges(
  loop: Loop,
  repo: Repo,
  tree: string,
  { from, now }: UserChanges,
): Promise<string> {
  if (from === now.tree) return tree;
  const merged = await transfer(repo, tree, { from, to: now.tree, prefer: "change" });
  return holdTree(loop, repo, merged.tree);
}

/** For a lane that commits nothing of the user's: moves its baseline past what they changed. */
export async function acceptUserChanges(loop: Loop): Promise<void> {
  const { repo, lane } = loop;
  if (!repo || !lane.standstill || (loop.settings.no_checkpoints && !lane.base)) return;
  const changes = await userChangesSince(loop, repo, lane.standstill);
  const base = lane.base && (await unlessRefused(withUserChanges(loop, repo, lane.base, changes)));
  recordUserChanges(loop, changes, { base, commits: [] });
}

export function recordUserChanges(
  loop: Loop,
  { from, now, files }: UserChanges,
  more: Pick<EventOf<"user-changes">, "base" | "story" | "commits">,
): void {
  loop.record({
    type: "user-changes",
    from,
    to: now.tree,
    files: firstFew([...files.keys()].map(toText), 10),
    ...more,
  });
}
