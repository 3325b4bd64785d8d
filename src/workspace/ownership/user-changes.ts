// What changes while a run is stopped is the user's. This is where that is told from the run's own work.

import { firstFew } from "../../common/text.ts";
import { commitsIn } from "../../git/commits.ts";
import { gitMaybe, unlessRefused } from "../../git/git.ts";
import { currentBranch, headOf } from "../../git/history.ts";
import type { GitPath } from "../../git/paths.ts";
import { foldersAbove, showPaths, statOf, toGitPath, toText } from "../../git/paths.ts";
import type { Repo } from "../../git/repo.ts";
import type { TreeState } from "../../git/snapshot.ts";
import { stagedPaths } from "../../git/status.ts";
import { isRepository } from "../../git/submodules.ts";
import { type Difference, differences, onlyFiles, transfer, withFiles } from "../../git/trees.ts";
import type { EventOf, StopPoint } from "../../state/events.ts";
import { branchOf } from "../../state/run.ts";
import type { Checkout } from "../../store/checkout.ts";
import { holdTree, keepTree } from "../checkpoints/take.ts";
import { restoreOneCommand, saveForUser } from "../takeback.ts";
import { ownershipOf } from "./rule.ts";
import { headAtStop } from "./stopped-head.ts";

export interface UserChanges {
  /** The files when the run stopped, and now. */
  from: string;
  now: TreeState;
  files: Map<GitPath, Difference>;
  /** The commit that the run stopped on. */
  stoppedAt: string;
  /** A tree with these changes in it, so that comparing with it shows only the agent's. */
  addTo(tree: string): Promise<string>;
  /** The identities of the commits that have been made since. */
  commits(): Promise<string[]>;
}

/** What a kind of work does with them. It may give the journal other trees to go on from. */
export type Adoption = (changes: UserChanges) => Promise<Pick<EventOf<"user-changes">, "base" | "story"> | undefined>;

/** On resume: moves a checkout's baseline past what the user has changed there. */
export async function takeInUserChanges(
  checkout: Checkout,
  adopt?: Adoption,
  stopPoint = checkout.lane.stopPoint,
): Promise<void> {
  const { repo, lane, loop } = checkout;
  if (!repo || !stopPoint || (checkout.settings.no_checkpoints && !lane.base && !adopt)) return;
  const now = await keepTree(checkout, repo);
  const from = await holdTree(loop, repo, await treeAtStop(checkout, repo, stopPoint, now.tree));
  const branch = (await currentBranch(repo)) ?? "HEAD";
  const stoppedAt = (!checkout.name && (await headAtStop(repo, branch, stopPoint))) || now.head;
  const changes: UserChanges = {
    from,
    now,
    files: await differences(repo, from, now.tree),
    stoppedAt,
    async addTo(tree) {
      if (from === changes.now.tree) return tree;
      return holdTree(loop, repo, (await transfer(repo, tree, { from, to: changes.now.tree, prefer: "change" })).tree);
    },
    commits: async () => (await unlessRefused(commitsSince(repo, stoppedAt))) ?? [],
  };
  if (branchOf(checkout.run)) await saveStagedVersions(checkout, repo, now.tree);
  const adopted = await adopt?.(changes);
  checkout.record({
    type: "user-changes",
    afterMerge: (!!loop.run.isCatchingUp && loop.run.merged?.commit === changes.now.head) || undefined,
    from,
    to: changes.now.tree,
    files: firstFew([...changes.files.keys()].map(toText), 10),
    commits: await changes.commits(),
    story: adopted?.story,
    base: adopted?.base ?? (lane.base && (await unlessRefused(changes.addTo(lane.base)))),
  });
}

/** The run's commits take each file as it is on the disk, which would lose a version that is only staged. */
async function saveStagedVersions(checkout: Checkout, repo: Repo, onDisk: string): Promise<void> {
  const staged = (await unlessRefused(stagedPaths(repo, "HEAD", "--diff-filter=AM"))) ?? [];
  const index = staged.length ? await gitMaybe(repo, ["write-tree"]) : undefined;
  if (!index) return;
  const differing = await differences(repo, index, onDisk);
  const { isWithheld } = ownershipOf(checkout);
  const paths = staged.filter((path) => differing.has(path) && !isWithheld(path) && !isRepository(repo, path));
  if (!paths.length) return;
  const saved = await saveForUser(repo, await onlyFiles(repo, index, paths));
  const command = restoreOneCommand(checkout, repo, saved);
  checkout.notice(
    `The staged versions of ${showPaths(paths)} differ from the files, and are saved. To get one back: ${command}`,
  );
}

/** The copies that a rebase has made of earlier commits are not among them. */
async function commitsSince(repo: Repo, commit: string): Promise<string[]> {
  if (commit === (await headOf(repo))) return [];
  const identities = async (range: string) => (await commitsIn(repo, range)).map(({ identity }) => identity);
  const earlier = new Set(await identities(`HEAD..${commit}`));
  return (await identities(`${commit}..HEAD`)).filter((identity) => !earlier.has(identity)).slice(0, 1000);
}

/** A run that was killed took no snapshot, so what has been written since its last sign of life is taken back. */
export async function treeAtStop(
  checkout: Checkout,
  repo: Repo,
  { tree, time }: StopPoint,
  now: string,
): Promise<string> {
  const exists = async (each?: string) => !!each && !!(await gitMaybe(repo, ["cat-file", "-t", each]));
  if (tree && !checkout.name && (await exists(tree))) return tree;
  const known = checkout.lane.known ?? checkout.lane.story?.tree ?? checkout.lane.base;
  if (!known || !(await exists(known))) return now;
  const newer = [...(await differences(repo, known, now))].filter(([path]) => writtenAt(repo, path) > time);
  return withFiles(repo, now, new Map(newer.map(([path, { before }]) => [path, before])));
}

/** For a file that is gone, when its folder last changed. */
function writtenAt(repo: Repo, path: GitPath): number {
  const nearest = [path, ...foldersAbove(path), toGitPath(".")].map((each) => statOf(repo, each)).find(Boolean);
  return nearest?.mtimeMs ?? 0;
}
