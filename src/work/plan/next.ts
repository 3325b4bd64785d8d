import { pathFrom, sizeOf } from "../../common/files.ts";
import { clip, codeSpan, firstFew, oneLine, plural } from "../../common/text.ts";
import { runRound } from "../../gates/round.ts";
import { readyStories, storiesInScope } from "../../plans/order.ts";
import { mayChangeNothing, newStory, type Story } from "../../plans/story.ts";
import { allPass } from "../../rules/endings.ts";
import { type Assignment, isAnsweringDoubts, listFailures } from "../../rules/footer.ts";
import type { Ending, Snapshot, StoryRef } from "../../state/events.ts";
import { isAskedFor } from "../../state/follow-up.ts";
import { reviewedIn } from "../../state/review.ts";
import { baseCommitOf } from "../../state/run.ts";
import type { Checkout } from "../../store/checkout.ts";
import type { Loop } from "../../store/loop.ts";
import { planPath, progressPath } from "../../store/plan-files.ts";
import { keepTree, saveLeftOut, snapshotFrom, takeSnapshot } from "../../workspace/checkpoints/take.ts";
import { recordPaths } from "../../workspace/ownership/observe.ts";
import { branchTip, repoOf } from "../../workspace/repo.ts";
import { planFiles, takeBack } from "../../workspace/takeback.ts";
import { describeFollowUp } from "../follow-up.ts";
import { composeTask } from "../task-text.ts";
import { acceptedPlan, auditPlan, livePlanFiles, pauseFor, reportPutBack } from "./accepted.ts";
import { bringWorkBack } from "./aside.ts";
import { assignStory, NOT_IN_FILE } from "./assignment.ts";
import { reopenLostStories } from "./history.ts";
import { liveProgress } from "./plan-files.ts";

const STREAK_LIMIT = 3;
/** The story that the loop hands over when every real one has passed and the final tree fails. */
export const FINAL = "FINAL-CHECKS";

/** Stories that can be handed over now. */
export function available(loop: Loop): Story[] {
  const { setAside: aside = [], streak = 0 } = loop.run.plan ?? {};
  if (streak >= STREAK_LIMIT) return [];
  const planned = readyStories(acceptedPlan(loop), loop.settings.story);
  const followUp = followUpStory(loop);
  const ready = followUp?.passes === false && plannedStories(loop).every(({ passes }) => passes) ? [followUp] : planned;
  return ready.filter(({ id }) => !aside.some((each) => each.id === id));
}

/** The story that a lane is working on, unless it has left the plan. */
export function currentStory(checkout: Checkout): Story | undefined {
  const id = checkout.lane.story?.id;
  return id === FINAL ? finalStory(checkout.loop) : inScope(checkout.loop).find((story) => story.id === id);
}

/** Lets go of a story that the plan no longer has open, as after an edit or a crash. */
export async function releaseFinished(checkout: Checkout): Promise<void> {
  const { story } = checkout.lane;
  const current = story && currentStory(checkout);
  if (!story || current?.passes === false) return;
  if (current) await recordPassed(checkout, story);
  else checkout.record({ type: "story-dropped", id: story.id, title: story.title });
}

export async function recordPassed(checkout: Checkout, { id, title }: StoryRef): Promise<void> {
  const commit = await branchTip(checkout.loop);
  const story = currentStory(checkout);
  checkout.record({
    type: "story-passed",
    id,
    title,
    commit,
    ungraded: (story && mayChangeNothing(story)) || undefined,
  });
}

/** The next story for the main tree, or the ending of the plan. */
export async function nextStory(checkout: Checkout): Promise<{ story: Story; feedback?: string[] } | Ending> {
  const [story] = available(checkout.loop);
  if (story) return { story };
  const { setAside: aside = [], streak = 0 } = checkout.run.plan ?? {};
  const open = inScope(checkout.loop).filter((each) => !each.passes);
  if (open.length || aside.some(({ id }) => id === FINAL)) {
    const waiting = open.filter(({ id }) => !aside.some((each) => each.id === id)).map(({ id }) => id);
    const counted = `${plural(aside.length, "story", "stories")} set aside${streak >= STREAK_LIMIT ? `, ${streak} in a row` : ""}`;
    return {
      status: "blocked",
      reason: counted + (waiting.length ? `; not started: ${oneLine(firstFew(waiting, 10).join(", "))}` : ""),
    };
  }
  // No turn follows the last commit, so this is the only look at what its hooks did to the marks.
  const audit = auditPlan(checkout.loop.main);
  reportPutBack(checkout, audit.flagged);
  const pause = pauseFor(audit);
  if (pause) return pause;
  if (available(checkout.loop).length || (await reopenLostStories(checkout))) return nextStory(checkout);
  const final = finalStory(checkout.loop);
  const submission = checkout.run.iteration
    ? {
        task: () => wholePlan(checkout.loop),
        summary: "",
        wholeSince: baseCommitOf(checkout.run),
        isLastChance: () => true,
      }
    : undefined;
  const request = { checks: final.verify, submission, earlier: needsWholeReview(checkout) ? [] : checkout.run.gates };
  const { results, halt } = await runRound(checkout, { purpose: "final", ...request });
  if (halt) return halt;
  if (!allPass(results)) return { story: final, feedback: listFailures("On the final tree, this failed:", results) };
  const all = checkout.settings.story ? `${oneLine(checkout.settings.story)} passes` : "every story passes";
  const unchecked = checkout.settings.reviewer ? "" : ", on the agent's word; no gate checked that";
  return {
    status: "completed",
    reason: all + (results.length ? ", and so do the gates on the final tree" : unchecked),
  };
}

export async function beginStory(
  checkout: Checkout,
  { id, title, verify }: Story,
  feedback: string[] = [],
): Promise<Snapshot> {
  const repo = repoOf(checkout);
  // The final checks have just run.
  if (verify.length && id !== FINAL) await runRound(checkout, { purpose: "story", checks: verify });
  const state = await keepTree(checkout, repo);
  const worktree = checkout.name ? pathFrom(repoOf(checkout.loop.main).top, repo.top) : undefined;
  if (!worktree) {
    saveLeftOut(checkout.loop, "story", state);
    recordPaths(checkout, "ignored", state.leftOut.ignored);
  }
  // A worktree that was kept has its work still.
  const earlier = worktree && checkout.lane.base ? undefined : await bringWorkBack(checkout, id, state.tree);
  checkout.record({
    type: "story-started",
    id,
    title: oneLine(title),
    head: state.head,
    tree: state.tree,
    progress: sizeOf(await liveProgress(checkout.loop)),
    worktree,
    feedback: [...feedback, ...(earlier ? [earlier.told] : [])],
  });
  if (!earlier) return snapshotFrom(checkout, state);
  await takeBack(checkout, { files: await planFiles(checkout, repo, earlier.tree) });
  return takeSnapshot(checkout);
}

export function assignmentOf(checkout: Checkout, hasUsersPrompt: boolean): Assignment {
  const { loop, lane } = checkout;
  const story = currentStory(checkout);
  if (!story) return { checks: [] };
  const shown = (path: string) => pathFrom(loop.main.dir, path);
  const paths = {
    plan: shown(planPath(loop)),
    progress: shown(progressPath(loop)),
    memory: livePlanFiles(loop).progress,
  };
  const assignment = assignStory(acceptedPlan(loop), story, {
    paths,
    hasUsersPrompt,
    isAnswering: isAnsweringDoubts(lane),
  });
  const parts = [
    assignment.text,
    checkout.name &&
      "Other agents work on other stories in other worktrees. Stay in this folder; edits to the plan here are not kept.",
    stillFailing(checkout),
    ...(lane.attempts ? [] : (lane.story?.feedback ?? [])),
  ];
  return { ...assignment, text: parts.filter(Boolean).join("\n\n") };
}

/** Of the checks that failed before any story, those that this one has not been seen to fix. */
function stillFailing({ run, lane }: Checkout): string | undefined {
  const isFixed = (name: string) => !!lane.tried && lane.trend?.passed?.[name]?.iteration === lane.iteration;
  const failing = Object.values(run.baseline).filter(({ ok, name }) => !ok && !isFixed(name));
  if (!failing.length) return undefined;
  const checks = failing.map(({ name }) => codeSpan(oneLine(name, 100))).join(" and ");
  return `${checks} failed before any story. No story is accepted until that passes, so fix it along with this one.`;
}

/** Stories that each pass are often never joined up. */
function needsWholeReview({ loop, settings }: Checkout): boolean {
  if (!settings.reviewer) return false;
  const { storiesBuilt, isWholeReviewed } = reviewedIn(loop.events());
  return storiesBuilt > 1 && !isWholeReviewed;
}

export function wholePlan(loop: Loop): string {
  const { project, description, preamble } = acceptedPlan(loop);
  const stories = inScope(loop).map(({ id, title }) => `- ${oneLine(`${id}: ${title}`)}`);
  const listed = `Every story of the plan in ${planPath(loop)}:\n${firstFew(stories, 100).join("\n")}`;
  return composeTask(project, clip(description, 5000), clip(preamble, 5000), listed);
}

export function isEveryStoryPassed(loop: Loop): boolean {
  return inScope(loop).every((story) => story.passes);
}

function inScope(loop: Loop): Story[] {
  const followUp = followUpStory(loop);
  return followUp ? [...plannedStories(loop), followUp] : plannedStories(loop);
}

function plannedStories(loop: Loop): Story[] {
  return storiesInScope(acceptedPlan(loop), loop.settings.story);
}

/** The latest follow-up is one more story, which only the journal has. */
function followUpStory({ run }: Loop): Story | undefined {
  const followUp = run.followUps?.at(-1);
  if (!followUp) return undefined;
  const { id, title, passes = false } = followUp;
  const text = describeFollowUp(run, followUp);
  return newStory({ id, title, passes, text, confirmsOnly: !isAskedFor(followUp), offset: NOT_IN_FILE, marks: [] });
}

function finalStory(loop: Loop): Story {
  return newStory({
    id: FINAL,
    title: "Make the gates pass on the final tree",
    description: "Every story has passed, but together they fail a check or the review of the whole.",
    confirmsOnly: true,
    verify: [...new Set(inScope(loop).flatMap((story) => story.verify))],
    offset: NOT_IN_FILE,
    marks: [],
  });
}
