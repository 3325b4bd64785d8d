import { planHeadMove } from "../../git/move-head.ts";
import { withFlags } from "../../plans/marks.ts";
import type { Checkout } from "../../store/checkout.ts";
import { noteTest } from "../../store/plan-files.ts";
import { planFiles, saveForUser, takeBack } from "../../workspace/takeback.ts";
import { planAt } from "./accepted.ts";

// A story that has passed stays on the branch, or is open again.

import { orUndefined } from "../../common/errors.ts";
import { firstFew, oneLine } from "../../common/text.ts";
import { commitsIn, showCommit } from "../../git/commits.ts";
import { git, gitMaybe, unlessRefused } from "../../git/git.ts";
import { currentBranch, isAncestor, operationInProgress } from "../../git/history.ts";
import { differences, transfer } from "../../git/trees.ts";
import { writePlan } from "../../plans/file.ts";
import type { Plan } from "../../plans/story.ts";
import type { Event, EventOf, StoryRef } from "../../state/events.ts";
import { keepTree } from "../../workspace/checkpoints/take.ts";
import { branchTip, repoOf } from "../../workspace/repo.ts";
import { acceptedPlan, acceptPlan, livePlanFiles, planEvent } from "./accepted.ts";

/** After an iteration in the main tree: puts back commits that the agent reset away. A rebase keeps them, and is fine. */
export async function putCommitsBack(checkout: Checkout): Promise<string[]> {
  const repo = repoOf(checkout);
  const { story } = checkout.lane;
  const branch = checkout.run.plan?.branch;
  if (!story || !branch) return [];
  const tip = await unlessRefused(branchTip(checkout.loop));
  if (!tip) await git(repo, ["update-ref", `refs/heads/${branch}`, story.head]);
  if (!tip || tip === story.head || (await isAncestor(repo, story.head, tip))) return [];
  const kept = new Set((await commitsIn(repo, `${story.head}..${tip}`)).map(({ identity }) => identity));
  const lost = (await commitsIn(repo, `${tip}..${story.head}`)).filter(({ identity }) => !kept.has(identity));
  if (!lost.length || (await operationInProgress(repo))) return [];

  const saved = await saveForUser(repo, tip);
  if ((await currentBranch(repo)) === branch) {
    const from = (await gitMaybe(repo, ["merge-base", story.head, tip])) ?? tip;
    const now = await keepTree(checkout, repo);
    const { tree } = await transfer(repo, now.tree, { from, to: story.head, prefer: "target" });
    await takeBack(checkout, {
      files: await planFiles(checkout, repo, tree),
      head: await planHeadMove(repo, branch, story.head),
    });
  } else await git(repo, ["update-ref", `refs/heads/${branch}`, story.head]);
  const text = `Put back commits that were taken off ${branch}: ${firstFew(lost.map(showCommit), 5).join("; ")}. Work on top of them. The branch as it was left is ${saved}`;
  checkout.notice(text);
  return [text];
}

export interface PassedStory extends StoryRef {
  /** The branch before its work, and with it. */
  before: string;
  commit: string;
  iteration: number;
}

/** The stories that have passed in this run and not been undone, in the order that they landed. */
export function passedStories(events: Event[]): PassedStory[] {
  const passed = new Map<string, PassedStory>();
  const begun = new Map<string, EventOf<"story-started">>();
  const iterations = new Map<string | undefined, number>();
  for (const event of events) {
    if (event.type === "iteration-started") iterations.set(event.lane, event.iteration);
    if (event.type === "story-started") begun.set(event.id, event);
    if (event.type === "rolled-back") for (const id of event.reopened ?? []) passed.delete(id);
    if (event.type !== "story-passed") continue;
    const { id, title, commit, lane } = event;
    const before = lane ? `${commit}^` : (begun.get(id)?.head ?? commit);
    passed.delete(id);
    passed.set(id, { id, title, before, commit, iteration: iterations.get(lane) ?? 0 });
  }
  return [...passed.values()];
}

/** On resume and before the final checks: opens each story whose change is no longer on the branch. Returns whether any was. */
export async function reopenLostStories(checkout: Checkout): Promise<boolean> {
  const repo = repoOf(checkout.loop.main);
  const progress = checkout.run.plan;
  if (!progress?.landed) return false;
  const tip = await branchTip(checkout.loop);
  const onBranch = new Set((await gitMaybe(repo, ["rev-list", tip, `^${progress.base}`]))?.split("\n"));
  const plan = acceptedPlan(checkout.loop);
  const stillPasses = new Set(plan.stories.filter((story) => story.passes).map(({ id }) => id));
  const isNote = noteTest(checkout.loop);
  const lost: string[] = [];
  for (const { id, before, commit } of passedStories(checkout.loop.events())) {
    if (onBranch.has(commit) || !stillPasses.has(id)) continue;
    const change = [...((await unlessRefused(differences(repo, before, commit)))?.keys() ?? [])].filter(
      (path) => !isNote(path),
    );
    const sinceThen = change.length ? await differences(repo, before, tip) : undefined;
    if (sinceThen && !change.some((path) => sinceThen.has(path))) lost.push(id);
  }
  if (!lost.length) return false;
  checkout.notice(`Open again, since the work is no longer on ${progress.branch}: ${oneLine(lost.join(", "))}`);
  checkout.loop.record(planEvent(reopen(checkout, lost), checkout.settings, progress, false));
  return true;
}

export function reopen(checkout: Checkout, ids: string[]): Plan {
  const open = new Map(ids.map((id) => [id, { passes: false }]));
  const { plan: path } = livePlanFiles(checkout.loop);
  const plan = withFlags(orUndefined(() => planAt(checkout.loop, path)) ?? acceptedPlan(checkout.loop), open);
  writePlan(path, plan);
  acceptPlan(checkout.loop, plan);
  return plan;
}
