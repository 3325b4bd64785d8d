import { existsSync } from "node:fs";
import { join } from "node:path";
import { closingNothing } from "../../common/markdown.ts";
import { oneLine } from "../../common/text.ts";
import { git, gitMaybe } from "../../git/git.ts";
import { currentBranch, isAncestor, stagePathsFrom } from "../../git/history.ts";
import { toText, withoutSlash } from "../../git/paths.ts";
import type { Repo } from "../../git/repo.ts";
import { stagedPaths } from "../../git/status.ts";
import type { GateResult, StoryRef } from "../../state/events.ts";
import { branchOf } from "../../state/run.ts";
import type { Checkout } from "../../store/checkout.ts";
import type { Loop } from "../../store/loop.ts";
import { keepTree } from "../checkpoints/take.ts";
import { recordOthersCommits, reportWithheld } from "../ownership/observe.ts";
import { changesOutsideCommit } from "../ownership/outside-git.ts";
import { pointersThatStay } from "../ownership/pointers.ts";
import { ownershipOf } from "../ownership/rule.ts";
import { repoOf } from "../repo.ts";
import { masked, maskNotes } from "../secrets/mask.ts";
import { gitJob, notTheWorksFault, requireCommitsWork } from "./git-job.ts";
import { foundByStory, nestedRepositoryFault, untrackedAmong } from "./nested.ts";

export async function fillMessage(loop: Loop, template: string, story: StoryRef): Promise<string> {
  const { id, title } = await masked(loop, { id: story.id, title: story.title });
  return template.replace(/[[{](?:story )?(id|title)[\]}]/gi, (_all, name: string) =>
    oneLine(/id/i.test(name) ? id : title, 120),
  );
}

/** For work that no gate accepted. `reason` may be the agent's words. */
export async function unfinishedMessage(loop: Loop, subject: string, reason: string): Promise<string> {
  const safe = await masked(loop, { subject, reason });
  return closingNothing(`wip: ${oneLine(safe.subject, 80)}\n\n${safe.reason}`);
}

/** Stages all that has been done since a commit. */
export async function stageWork(checkout: Checkout, since: string): Promise<GateResult> {
  await nameWhatStaysOut(checkout, since);
  await maskNotes(checkout);
  const added = await gitJob(checkout, ["add", "--all", ...(await scopeOfAdd(checkout))]);
  if (!added.ok) throw notTheWorksFault("git add", added, "Fix that");
  await unstageUndelivered(checkout, repoOf(checkout), since);
  return added;
}

/** Git adds nothing if a file is outside a sparse checkout, or if a repository has no commit. */
async function scopeOfAdd(checkout: Checkout): Promise<string[]> {
  const repo = repoOf(checkout);
  const sparse = existsSync(join(repo.gitDir, "info", "sparse-checkout")) && (await addsOutsideSparse(repo));
  const foreign = await untrackedAmong(repo, foundByStory(checkout));
  const exclusions = foreign.map((path) => `:(top,exclude,literal)${toText(withoutSlash(path))}`);
  return [...(sparse ? ["--sparse"] : []), ...(foreign.length ? ["--", ":/", ...exclusions] : [])];
}

/** Before 2.34 git has no such flag, and needs none. */
async function addsOutsideSparse(repo: Repo): Promise<boolean> {
  return (await gitMaybe(repo, ["add", "--sparse", "--dry-run"])) !== undefined;
}

export async function isAnythingStaged(repo: Repo): Promise<boolean> {
  return (await stagedPaths(repo, "HEAD")).length > 0;
}

/** The proof has done this, where there is one. */
async function nameWhatStaysOut(checkout: Checkout, since: string): Promise<void> {
  if (checkout.lane.proof) return;
  const repo = repoOf(checkout);
  // Only the agent's changes are named, and the turn's checkpoint has those.
  const state = checkout.snapshot?.state ?? (await keepTree(checkout, repo));
  await changesOutsideCommit(checkout, repo, state, checkout.lane.base ?? since);
}

/** With the user's hooks. With no message, it joins the last commit. */
export async function commitStaged(checkout: Checkout, message?: string): Promise<GateResult> {
  const how = message === undefined ? ["--amend", "--no-edit"] : ["--file=-"];
  const result = await gitJob(checkout, ["commit", "--quiet", "--allow-empty", ...how], message);
  if (result.ok) return result;
  await git(repoOf(checkout), ["reset", "--quiet"]);
  await requireCommitsWork(checkout, message);
  return { ...result, summary: [result.summary, gistOf(result.detail ?? "")].filter(Boolean).join(": ") };
}

/** Nobody chose to run a hook, so its failure is told with what it printed. */
function gistOf(output: string): string {
  const lines = output.split("\n").filter((line) => line.trim());
  const errors = lines.filter((line) => /error|fail|✖|✗/i.test(line));
  return oneLine((lines.length > 3 && errors.length ? errors : lines.slice(-3)).join(" "));
}

/**
 * Why the work cannot be committed on the run's branch, if it cannot. An agent may have switched branch all the same,
 * and its work is brought home if it only added to ours.
 */
export async function returnToBranch(checkout: Checkout, since: string): Promise<GateResult | undefined> {
  const repo = repoOf(checkout);
  const branch = branchOf(checkout.run);
  const nested = await nestedRepositoryFault(checkout, since);
  if (nested || !branch || (await currentBranch(repo)) === branch) return nested;
  if (!(await isAncestor(repo, `refs/heads/${branch}`, "HEAD"))) {
    const summary = `the work must be on the branch ${branch}. Switch back to it`;
    return { kind: "commit", name: "commit", ok: false, summary };
  }
  await git(repo, ["update-ref", `refs/heads/${branch}`, "HEAD"]);
  await git(repo, ["symbolic-ref", "HEAD", `refs/heads/${branch}`]);
  return undefined;
}

/** Takes what is no part of the work out of the index again, and out of the agent's own commits as they now stand. */
async function unstageUndelivered(checkout: Checkout, repo: Repo, since: string): Promise<void> {
  const added = await stagedPaths(repo, since, "--diff-filter=A");
  if (added.some(ownershipOf(checkout).isWithheld)) await recordOthersCommits(checkout, repo, since);
  const ownership = ownershipOf(checkout);
  const foreign = new Set(foundByStory(checkout).map(withoutSlash));
  const withheld = added.filter((path) => ownership.isWithheld(path) || foreign.has(path));
  reportWithheld(checkout, withheld);
  await stagePathsFrom(repo, since, withheld);
  for (const [folder, commit] of await pointersThatStay(checkout, repo))
    await stagePathsFrom(repo, commit, [withoutSlash(folder)]);
  await stagePathsFrom(repo, "HEAD", ownership.trackedOutput());
}
