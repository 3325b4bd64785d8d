import { planHeadMove } from "../../git/move-head.ts";
import { withFlags } from "../../plans/marks.ts";
import { noteTest } from "../../store/plan-files.ts";
import { planFiles, saveForUser, takeBack } from "../../workspace/takeback.ts";
import { planAt } from "./accepted.ts";

// A story that has passed stays on the branch, or is open again.

import { attempt } from "../../common/errors.ts";
import { firstFew, oneLine } from "../../common/text.ts";
import { commitsIn, showCommit } from "../../git/commits.ts";
import { git, gitMaybe, unlessRefused } from "../../git/git.ts";
import { currentBranch, isAncestor, operationInProgress } from "../../git/history.ts";
import { differences, transfer } from "../../git/trees.ts";
import { writePlan } from "../../plans/file.ts";
import type { Plan } from "../../plans/story.ts";
import type { Event, EventOf, StoryRef } from "../../state/events.ts";
import { allEvents } from "../../store/journal.ts";
import type { Loop } from "../../store/loop.ts";
import { keepTree } from "../../workspace/checkpoints/take.ts";
import { branchTip, repoOf } from "../../workspace/repo.ts";
import { acceptedPlan, acceptPlan, livePapers, planEvent } from "./accepted.ts";

/** After an iteration in the main tree: puts back commits that the agent reset away. A rebase keeps them, and is fine. */
export async function putCommitsBack(loop: Loop): Promise<string[]> {
  const repo = repoOf(loop);
  const { story } = loop.lane;
  const branch = loop.run.plan?.branch;
  if (!story || !branch) return [];
  const tip = await unlessRefused(branchTip(loop));
  if (!tip) await git(repo, ["update-ref", `refs/heads/${branch}`, story.head]);
  if (!tip || tip === story.head || (await isAncestor(repo, story.head, tip))) return [];
  const kept = new Set((await commitsIn(repo, `${story.head}..${tip}`)).map(({ identity }) => identity));
  const lost = (await commitsIn(repo, `${tip}..${story.head}`)).filter(({ identity }) => !kept.has(identity));
  if (!lost.length || operationInProgress(repo)) return [];

  const saved = await saveForUser(repo, tip);
  if ((await currentBranch(repo)) === branch) {
    const from = (await gitMaybe(repo, ["merge-base", story.head, tip])) ?? tip;
    const now = await keepTree(loop, repo);
    const { tree } = await transfer(repo, now.tree, { from, to: story.head, prefer: "target" });
    await takeBack(loop, {
      files: await planFiles(loop, repo, tree),
      head: await planHeadMove(repo, branch, story.head),
    });
  } else await git(repo, ["update-ref", `refs/heads/${branch}`, story.head]);
  const text = `Put back commits that were taken off ${branch}: ${firstFew(lost.map(showCommit), 5).join("; ")}. Work on top of them. The branch as it was left is ${saved}`;
  loop.notice(text);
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
export async function reopenLostStories(loop: Loop): Promise<boolean> {
  const repo = repoOf(loop.main);
  const progress = loop.run.plan;
  if (!progress?.landed) return false;
  const tip = await branchTip(loop);
  const onBranch = new Set((await gitMaybe(repo, ["rev-list", tip, `^${progress.base}`]))?.split("\n"));
  const plan = acceptedPlan(loop);
  const stillPasses = new Set(plan.stories.filter((story) => story.passes).map(({ id }) => id));
  const isNote = noteTest(loop);
  const lost: string[] = [];
  for (const { id, before, commit } of passedStories(allEvents(loop.journal.folder))) {
    if (onBranch.has(commit) || !stillPasses.has(id)) continue;
    const change = [...((await unlessRefused(differences(repo, before, commit)))?.keys() ?? [])].filter(
      (path) => !isNote(path),
    );
    const sinceThen = change.length ? await differences(repo, before, tip) : undefined;
    if (sinceThen && !change.some((path) => sinceThen.has(path))) lost.push(id);
  }
  if (!lost.length) return false;
  loop.notice(`Open again, since the work is no longer on ${progress.branch}: ${oneLine(lost.join(", "))}`);
  loop.main.record(planEvent(reopen(loop, lost), loop.settings, progress, false));
  return true;
}

export function reopen(loop: Loop, ids: string[]): Plan {
  const open = new Map(ids.map((id) => [id, { passes: false }]));
  const { plan: path } = livePapers(loop);
  const plan = withFlags(attempt(() => planAt(loop, path)) ?? acceptedPlan(loop), open);
  writePlan(path, plan);
  acceptPlan(loop, plan);
  return plan;
}
