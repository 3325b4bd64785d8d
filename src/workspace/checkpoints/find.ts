import { InputError } from "../../common/errors.ts";
import { treesOf } from "../../git/file-diffs.ts";
import { gitMaybe, unlessRefused } from "../../git/git.ts";
import { tipOf } from "../../git/history.ts";
import type { GitPath } from "../../git/paths.ts";
import { asFolder, gitPathOf, withinAny } from "../../git/paths.ts";
import type { Repo } from "../../git/repo.ts";
import { transfer, treeOf } from "../../git/trees.ts";
import type { Event, EventOf } from "../../state/events.ts";
import { baseCommitOf, branchOf } from "../../state/run.ts";
import type { Checkout } from "../../store/checkout.ts";
import type { Loop } from "../../store/loop.ts";
import { withoutOutput } from "../ownership/rule.ts";
import { presentFiles } from "./present.ts";
import { refsOf } from "./take.ts";

/** An iteration's checkpoint; the latest if none is named. */
export async function findCheckpoint(loop: Loop, iteration?: number): Promise<EventOf<"checkpoint"> & { repo: Repo }> {
  const { run } = loop;
  const repo = loop.main.repo ?? loop.homeRepo;
  const all = loop.events().filter((event) => event.type === "checkpoint");
  if (!repo || !all.length)
    throw new InputError(`Run ${run.id} has no checkpoints. They need git, and no --no-checkpoints.`);
  const found = all.findLast((event) => event.iteration === (iteration ?? event.iteration));
  if (!found)
    throw new InputError(
      `Run ${run.id} has no checkpoint ${iteration}. Give a number from 0 to ${all.at(-1)?.iteration}.`,
    );
  // Git keeps the trees for a while after their names have gone.
  const isPruned = !(await gitMaybe(repo, ["for-each-ref", "--count=1", `${refsOf(run.id)}/`]));
  if (isPruned || !(await gitMaybe(repo, ["cat-file", "-t", found.tree])))
    throw new InputError(`The checkpoints of run ${run.id} have been pruned. See what it did with: ralph log`);
  return { ...found, repo };
}

interface LatestWork {
  tree: string;
  /** What the tree leaves out, in words. */
  caveat?: string;
}

/** The trees before and after the whole run. What the user changed while it was stopped is in both. */
export async function wholeRun(loop: Loop): Promise<{ repo: Repo; from: string } & LatestWork> {
  const { repo, ...first } = await findCheckpoint(loop, 0);
  const [before = first.tree, committed] = (await committedRange(loop, repo)) ?? [];
  const from = await withOthersChanges(loop.events(), repo, before);
  if (committed) return { repo, from, tree: committed };
  const { tree, caveat } = await latestWork(loop, repo, first.tree);
  return { repo, from, tree: await withoutOutput(loop.main, repo, tree, first.tree), caveat };
}

/** Where all the work is in commits, they say what the run delivers. */
async function committedRange(loop: Loop, repo: Repo): Promise<[string, string] | undefined> {
  const { run } = loop;
  const { lane } = loop.main;
  const base = baseCommitOf(run);
  const isCommitted = run.worktree ? !!run.delivered : !lane.story && !run.rolledBack;
  const head = run.status !== "running" && isCommitted && run.stopPoint?.head;
  if (!base || !head) return undefined;
  const trees = await treesOf(repo, [base, head]);
  const [before, after] = [trees.get(base), trees.get(head)];
  return before && after ? [before, after] : undefined;
}

async function latestWork(loop: Loop, repo: Repo, first: string): Promise<LatestWork> {
  const { run } = loop;
  const stopped = run.status === "running" ? undefined : run.stopPoint?.tree;
  if (stopped) return { tree: stopped };
  // Stories that run side by side have checkpoints in their worktrees, and only the branch has them all.
  if (run.checkpoint?.lane || Object.keys(run.lanes).some(Boolean)) {
    const tree = await treeOf(repo, await tipOf(repo, branchOf(run)));
    return { tree, caveat: "This leaves out the stories that have not landed." };
  }
  const present = await presentFiles(loop.main);
  if (!present) return { tree: run.checkpoint?.tree ?? first, caveat: "This is up to the last checkpoint." };
  const caveat = present.hasLaterChanges ? "This leaves out what has changed since its last sign of life." : undefined;
  return { tree: present.tree, caveat };
}

/** What the user changed while the run was stopped is not undone with it. */
export async function withLaterUserChanges(
  loop: Loop,
  repo: Repo,
  checkpoint: EventOf<"checkpoint">,
  tree: string,
): Promise<string> {
  const events = loop.events();
  const taken = events.findLastIndex(
    (event) => event.type === "checkpoint" && event.iteration === checkpoint.iteration,
  );
  let target = tree;
  for (const event of events.slice(taken)) {
    if (event.type !== "user-changes" || event.lane) continue;
    target = (await transfer(repo, target, { from: event.from, to: event.to, prefer: "change" })).tree;
  }
  return target;
}

/**
 * A tree from before the work, with what others have changed since, so that comparing with it shows the run's work.
 * A change to the run's own lines is left out, or those would pass for others'.
 */
export async function withOthersChanges(events: Event[], repo: Repo, tree: string): Promise<string> {
  let target = tree;
  for (const event of events.filter(({ lane }) => !lane)) {
    const change = event.type === "merged" ? event.brought : event.type === "user-changes" ? event : undefined;
    if (change) target = (await transfer(repo, target, { from: change.from, to: change.to, prefer: "target" })).tree;
  }
  return target;
}

/** The run's first baseline, or the one that a person moved it to, with all that others have changed since. */
export async function firstBaseline(loop: Loop, repo: Repo): Promise<string | undefined> {
  const events = loop.events();
  const moved = events.findLastIndex((event) => event.type === "baseline-moved");
  const baselines = events.filter((event) => event.type === "baseline").filter(({ lane }) => !lane);
  const first = baselines.findLast((event) => events.indexOf(event) < moved) ?? baselines[0];
  // Git may have collected the trees of an old run.
  const tree = first?.tree && (await unlessRefused(treeOf(repo, first.tree)));
  return first && tree ? unlessRefused(withOthersChanges(events.slice(events.indexOf(first)), repo, tree)) : undefined;
}

/** In a checkout that it shares, a loop in a subfolder takes back nothing outside that folder. */
export function folderTest({ dir, run }: Checkout, repo: Repo): (path: GitPath) => boolean {
  return dir === repo.top || run.worktree ? () => true : withinAny([asFolder(gitPathOf(repo, dir))]);
}
