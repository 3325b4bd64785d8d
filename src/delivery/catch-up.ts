// Before a completed run goes on: what others have pushed to its branch, and a base that it no longer merges with.

import { InputError, messageOf } from "../common/errors.ts";
import { closingNothing } from "../common/markdown.ts";
import { codeSpan, firstFew, oneLine } from "../common/text.ts";
import { commitToKeep } from "../git/commits.ts";
import { git, gitMaybe } from "../git/git.ts";
import { branchExists, currentBranch, isAncestor, tipOf } from "../git/history.ts";
import { type TrialMerge, tryMerge } from "../git/merge.ts";
import { showPaths, toText } from "../git/paths.ts";
import type { Repo } from "../git/repo.ts";
import { differences, takeFiles } from "../git/trees.ts";
import type { Conflict } from "../state/events.ts";
import { Halt } from "../state/events.ts";
import { currentFollowUp } from "../state/follow-up.ts";
import { baseBranchOf, branchOf } from "../state/run.ts";
import type { Loop } from "../store/loop.ts";
import { holdTree } from "../workspace/checkpoints/take.ts";
import { repoOf } from "../workspace/repo.ts";
import { apiOf, readPull } from "./github/pull.ts";
import { hasAllOf } from "./landed.ts";
import { fetchBranch, findPushTarget, remoteOfTarget } from "./push-target.ts";

/** A branch that has to be merged into the run's. */
export interface Incoming {
  /** As a person would name it. */
  name: string;
  ref: string;
  /** It is the run's branch as the remote has it, and not the base. */
  isOwnBranch: boolean;
  /** Absent where the run's branch only has to move forward. */
  merge?: TrialMerge;
  /** The base has the run's work already, perhaps squashed. Without a merge, more work would bring all that again. */
  hadLanded?: boolean;
}

interface Refs {
  /** The run's branch as the remote has it, if it does. */
  pushed?: string;
  base?: string;
  /** The pull request has been merged. */
  isMerged?: boolean;
}

/** Merges, and never rebases. What comes in is then taken as others' work, like any change made during a stop. */
export async function catchUp(loop: Loop): Promise<void> {
  const repo = repoOf(loop.main);
  const branch = branchOf(loop.run) ?? "";
  const followUp = loop.run.recheck ? undefined : currentFollowUp(loop.run);
  if (!(await branchExists(repo, branch))) return;
  // One conflict at a time.
  if (followUp?.conflict && followUp.conflict.ours !== (await tipOf(repo, branch))) return;
  const refs = await fetchRefs(loop).catch((error: unknown): Refs => {
    if (error instanceof Halt) throw error;
    loop.notice(`Warning: the branch was not compared with its pull request's base. ${messageOf(error)}`);
    return {};
  });
  for (let next = await incomingOf(loop, refs); next; next = await incomingOf(loop, refs)) {
    const conflicts = next.merge?.conflicts ?? [];
    if (conflicts.length && !followUp)
      return loop.notice(`Warning: ${next.name} conflicts with ${branch}, in ${showPaths(conflicts)}`);
    await mergeIn(loop, repo, branch, next);
    if (conflicts.length) return;
  }
}

/** What would be merged first. It changes no branch. */
export async function findIncoming(loop: Loop): Promise<Incoming | undefined> {
  return incomingOf(loop, await fetchRefs(loop));
}

async function incomingOf(loop: Loop, { pushed, base, isMerged }: Refs): Promise<Incoming | undefined> {
  const repo = loop.homeRepo ?? repoOf(loop.main);
  const ours = `refs/heads/${branchOf(loop.run)}`;
  for (const ref of [pushed, base]) {
    if (!ref || !(await gitMaybe(repo, ["rev-parse", "--verify", ref])) || (await isAncestor(repo, ref, ours)))
      continue;
    const name = ref.replace(/^refs\/\w+\//, "");
    const isOwnBranch = ref === pushed;
    const hadLanded = !isOwnBranch && (isMerged || (await hasAllOf(repo, ref, ours)));
    if (await isAncestor(repo, ours, ref)) return { name, ref, isOwnBranch, hadLanded };
    const merge = await tryMerge(repo, ours, ref);
    if (!merge)
      loop.notice(`Warning: git could not try a merge with ${name}. That needs git 2.38, and a common history.`);
    else if (isOwnBranch || hadLanded || merge.conflicts.length) return { name, ref, isOwnBranch, merge, hadLanded };
  }
  return undefined;
}

/** With no pull request, the base is the branch that the run was cut from. */
async function fetchRefs(loop: Loop): Promise<Refs> {
  const { run, home } = loop;
  const from = baseBranchOf(run);
  if (!run.pullRequest) return { base: from && `refs/heads/${from}` };
  const target = await findPushTarget(home, loop.homeRepo, branchOf(run));
  const pushed = target.isPushed ? await fetchBranch(target, target.branch) : undefined;
  const { base, merged } = await readPull(apiOf(loop));
  return {
    pushed,
    isMerged: merged,
    base: await fetchBranch(target, base.ref, target.isFork ? await remoteOfTarget(target) : undefined),
  };
}

/** A file that conflicts is committed as the other side has it. So the agent's change is the run's side, and no more. */
async function mergeIn(loop: Loop, repo: Repo, branch: string, incoming: Incoming): Promise<void> {
  const { name, ref, merge, hadLanded } = incoming;
  const [ours, theirs] = [await tipOf(repo, branch), await git(repo, ["rev-parse", ref])];
  const conflict = merge?.conflicts.length ? await conflictOf(loop, repo, name, merge, [ours, theirs]) : undefined;
  let commit = theirs;
  if (merge) {
    const conflicted = new Set(merge.conflicts);
    const tree = await takeFiles(repo, merge.tree, theirs, (path) => conflicted.has(path));
    const rest =
      conflict &&
      `These files conflict, and are as ${name} has them until the next commit: ${showPaths(conflict.files, 50)}`;
    commit = await commitToKeep(
      repo,
      tree,
      [ours, theirs],
      closingNothing(`Merge ${name} into ${branch}${rest ? `\n\n${rest}` : ""}`),
    );
  }
  const brought = { from: await git(repo, ["merge-base", ours, theirs]), to: theirs };
  const merged = { type: "merged", from: name, commit, brought, conflict, hadLanded } as const;
  // A conflict must be known before the branch moves, or a crash would lose the run's side.
  if (conflict) loop.record(merged);
  await moveBranch(repo, branch, ours, commit).catch((error: unknown) => {
    if (error instanceof Halt) throw error;
    throw new InputError(
      `${name} cannot be merged into ${branch}: ${messageOf(error)} Commit or move those files, and resume`,
    );
  });
  loop.main.snapshot = undefined;
  if (!conflict) loop.record(merged);
}

async function conflictOf(
  loop: Loop,
  repo: Repo,
  from: string,
  { tree, conflicts: files }: TrialMerge,
  [ours, theirs]: [string, string],
): Promise<Conflict> {
  const [sides, ofOurs, ofTheirs] = await Promise.all([
    differences(repo, ours, theirs),
    differences(repo, ours, tree),
    differences(repo, theirs, tree),
  ]);
  // Git leaves such a file as one side has it.
  const unmarked = files
    .filter((path) => !ofOurs.has(path) || !ofTheirs.has(path))
    .map((path) => {
      const { before, after } = sides.get(path) ?? {};
      const how =
        before && after
          ? "was changed on both sides"
          : before
            ? `is gone on ${from}, and changed by the run`
            : `is changed on ${from}, and gone by the run`;
      return `${codeSpan(oneLine(toText(path), 300))} ${how}`;
    });
  return { from, ours, files, tree: await holdTree(loop, repo, tree), unmarked: firstFew(unmarked, 20) };
}

async function moveBranch(repo: Repo, branch: string, from: string, to: string): Promise<void> {
  const isHere = (await currentBranch(repo)) === branch;
  const forward = [
    "merge",
    "--quiet",
    "--ff-only",
    "--no-autostash",
    "--no-overwrite-ignore",

    to,
  ];
  await git(repo, isHere ? forward : ["update-ref", "-m", "ralph: merge", `refs/heads/${branch}`, to, from]);
}
