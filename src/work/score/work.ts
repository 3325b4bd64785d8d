import { InputError } from "../../common/errors.ts";
import { pathFrom } from "../../common/files.ts";
import { oneLine } from "../../common/text.ts";
import type { Submission } from "../../gates/gate.ts";
import { recordResult, runRound } from "../../gates/round.ts";
import { unlessRefused } from "../../git/git.ts";
import { headOf } from "../../git/history.ts";
import type { GitPath } from "../../git/paths.ts";
import { showPaths, withoutSlash } from "../../git/paths.ts";
import { pathsIn } from "../../git/trees.ts";
import { DEFAULTS } from "../../options/defaults.ts";
import { isProofOn } from "../../options/gates.ts";
import { allPass, outcomeOf, stalled } from "../../rules/endings.ts";
import type { Ending } from "../../state/events.ts";
import { withoutPromises } from "../../state/reply.ts";
import type { Climb } from "../../state/score.ts";
import type { Loop } from "../../store/loop.ts";
import { keepTree, latestSnapshot, saveLeftOut, takeCheckpoint } from "../../workspace/checkpoints/take.ts";
import { changesOutsideGit } from "../../workspace/ownership/outside-git.ts";
import { repoOf, requireNoOperation } from "../../workspace/repo.ts";
import { commitTask, work as task } from "../task/work.ts";
import type { Verdict, Work } from "../work.ts";
import type { Decision } from "./attempt.ts";
import { decide } from "./attempt.ts";
import { briefing } from "./briefing.ts";
import { climbEnding } from "./ending.ts";
import { goBack, presentSummit, recordNotUndone, settleOwed } from "./files.ts";
import { scriptsOfScore } from "./gaming.ts";
import { measureSummit } from "./measure.ts";
import { keepOthersChanges, takeInUserChanges } from "./others.ts";
import { showScore } from "./words.ts";

const SHARED =
  "An attempt that is undone takes with it whatever changed in this checkout meanwhile. To go on working here, use ralph run --worktree.";

/** A score to improve: what gains is kept, and the rest is undone. */
export const work: Work = {
  defaults: () => ({ max_iterations: DEFAULTS.iterations, stall_limit: DEFAULTS.climbStall }),

  async preview(place, settings, mode, flags) {
    await task.preview(place, settings, mode, flags);
    const { dir, repo } = place;
    if (!repo || !(await unlessRefused(headOf(repo))))
      throw new InputError(
        "A score needs git and a commit, to undo an attempt. Type: git init && git add -A && git commit",
      );
    if (!settings.worktree) requireNoOperation(repo);
    const scripts = scriptsOfScore({ top: repo.top, folder: pathFrom(repo.top, dir), files: [] }, "before", settings);
    const held = `An edit to ${oneLine(scripts.join(", "))} is undone, since the score's command runs that. To allow it: --judge-files '!FILE'`;
    return {
      checks: [],
      notices: [...(settings.worktree ? [] : [SHARED]), ...(scripts.length && isProofOn(settings) ? [held] : [])],
      firstIteration: () => ({ events: [], assignment: briefing({ settings }) }),
    };
  },

  async open(loop, flags) {
    repoOf(loop);
    if (loop.lane.standstill) await takeInUserChanges(loop, loop.lane.standstill);
    await task.open?.(loop, flags);
    await settleOwed(loop);
  },

  async next(loop, forbidden) {
    await settleOwed(loop);
    await measureSummit(loop);
    if (!loop.lane.open) saveLeftOut(loop, "attempt", await keepTree(loop, repoOf(loop)));
    const failing = stalled(loop.run, loop.lane);
    if (failing?.status === "failed") return failing;
    // After an iteration, `finish` has looked already.
    const { ending } = loop.undoSteps ? await conclude(loop, false) : {};
    return ending ?? forbidden() ?? latestSnapshot(loop);
  },

  assignment: (loop) => briefing(loop.run),

  inspect: async () => ({ checks: [], flagged: false, results: [], feedback: [], runsOwnGates: true }),

  async finish(loop, claim, { submission }) {
    const outside = await changedOutOfGit(loop);
    const lasting = outside.filter(({ isTracked }) => isTracked).map(({ path }) => path);
    if (lasting.length) {
      recordNotUndone(loop, lasting);
      const reason = `the attempt changed ${showPaths(lasting)}, which no checkpoint holds, so it can be neither kept nor undone. Put that back or commit it, and resume`;
      return { accepted: false, results: [], feedback: [], ending: { status: "paused", reason } };
    }
    await settleOwed(loop);
    await measureSummit(loop);
    const { climb } = loop.run;
    const tree = loop.lane.checkpoint;
    if (!climb || !tree) {
      const reason = "the checkpoint failed, so the attempt could not be undone. Mend that";
      return { accepted: false, results: [], feedback: [], ending: { status: "paused", reason } };
    }
    const paths = outside.map(({ path }) => path);
    const decision = await decide(loop, climb, tree, paths);
    if (decision.halt) return { accepted: false, results: [], feedback: [], ending: decision.halt };
    await keepOthersChanges(loop);
    const feedback = await carryOut(loop, climb, decision);
    if (decision.outcome !== "kept" && paths.length) recordNotUndone(loop, paths);
    const unsettled = decision.outcome === "kept" ? undefined : await confirmBest(loop, climb);
    if (unsettled) return { accepted: false, results: [], feedback, ending: unsettled };
    const { ending, results } = claim.blocked
      ? { ending: outcomeOf(claim, []), results: [] }
      : await conclude(loop, claim.done, submission);
    if (claim.done && !ending && !results.length)
      feedback.push("Your promise does not end the loop: the score or a gate is not there yet.");
    return { accepted: decision.outcome === "kept", ending, results, feedback };
  },

  async leave(loop, standstill) {
    const { lane, repo, run } = loop;
    if (!run.climb || !repo) return;
    const isInTurn = lane.open && !lane.checkpoint;
    if (standstill) await takeInUserChanges(loop, standstill);
    else if (!isInTurn) await keepOthersChanges(loop);
    const { summit, owed } = loop.run.climb ?? run.climb;
    const present = await presentSummit(loop);
    const isAtSummit = present.tree === summit.tree && (present.head === summit.head || !lane.open);
    if (isAtSummit && !owed) return;
    if (isInTurn && !owed) await takeCheckpoint(loop, lane.iteration);
    await goBack(loop, summit);
  },
};

/** What the latest turn changed, and no undo can take back. */
async function changedOutOfGit(loop: Loop): Promise<{ path: GitPath; isTracked: boolean }[]> {
  const repo = repoOf(loop);
  const { summit } = loop.run.climb ?? {};
  if (!summit) return [];
  const changes = await changesOutsideGit(
    loop,
    repo,
    await keepTree(loop, repo),
    summit.tree,
    loop.lane.turns?.slice(-1),
  );
  const lasting = changes.filter(({ kind }) => kind !== "build" && kind !== "hidden");
  const inBest = new Set(lasting.length ? await pathsIn(repo, summit.tree) : []);
  return lasting.map(({ path }) => ({ path, isTracked: inBest.has(withoutSlash(path)) }));
}

/** Where something was left as it is, the best files must still give the best score. */
async function confirmBest(loop: Loop, before: Climb): Promise<Ending | undefined> {
  const { notUndone, measuredUnder } = loop.run.climb ?? before;
  if (!notUndone || measuredUnder) return undefined;
  await measureSummit(loop);
  const { best, isNoisy } = loop.run.climb ?? before;
  if (isNoisy || best === before.best) return undefined;
  const moved = `${showScore(before.best, before)} to ${showScore(best, before)}`;
  const reason = `${oneLine(notUndone.join(", "), 400)} changed and cannot be undone, which takes the score from ${moved}. Put that back or accept it, and resume`;
  return { status: "paused", reason };
}

/** Keeps or undoes an attempt, and returns what the next agent is told. */
async function carryOut(loop: Loop, climb: Climb, decision: Decision): Promise<string[]> {
  const { outcome, why, score, isGain, isNoisy, details = [] } = decision;
  const { iteration, reply } = loop.lane;
  const [words = ""] = withoutPromises(reply?.words ?? "").split("\n");
  const summit = outcome === "kept" ? await presentSummit(loop) : undefined;
  const isUndone = outcome === "undone";
  const { unit } = climb;
  loop.record({
    type: "attempt",
    iteration,
    score,
    unit,
    why,
    words: oneLine(words, 160),
    summit,
    isUndone,
    isGain,
    isNoisy,
  });
  if (isNoisy && !climb.isNoisy)
    loop.notice("The same files gave another score, so from now on a gain must be borne out");
  const undone = await settleOwed(loop);
  if (!undone) return details;
  const files = undone.files?.length
    ? ` These files were put back as they were before it: ${undone.files.join(", ")}.`
    : "";
  const commits = undone.commits?.length ? " Its commits are off the branch." : "";
  const memory = loop.driver.startsAgents
    ? ""
    : " What you remember writing there is gone, so read them again before you edit.";
  return [`The last attempt was undone (${why}).${files}${commits}${memory}`, ...details];
}

/** The ending, if the climb is at it. The reviewer and the commit's hooks get their say only now. */
async function conclude(
  loop: Loop,
  isPromised: boolean,
  submission?: Submission,
): Promise<Pick<Verdict, "ending" | "results">> {
  const { climb, worktree, iteration } = loop.run;
  const ending = climbEnding(loop.run, isPromised);
  if (!climb || ending?.status !== "completed") return { ending, results: [] };
  await work.leave?.(loop);
  const asked =
    submission ?? (iteration ? { task: () => loop.run.task, summary: "", isLastChance: () => true } : undefined);
  const round = await runRound(loop, {
    purpose: "final",
    results: climb.gates,
    isCheckedAlready: true,
    submission: asked,
  });
  const results = round.results.slice(climb.gates.length);
  if (round.halt) return { ending: round.halt, results };
  if (worktree && allPass(results)) {
    results.push(recordResult(loop, await commitTask(loop, worktree.base)));
    loop.record({ type: "summit-moved", summit: await presentSummit(loop), commits: [] });
  }
  return { ending: allPass(results) ? ending : climbEnding(loop.run, false), results };
}
