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
import type { Checkout } from "../../store/checkout.ts";
import { keepTree, latestSnapshot, saveLeftOut, takeCheckpoint } from "../../workspace/checkpoints/take.ts";
import { recordCheckout } from "../../workspace/ownership/observe.ts";
import { changesOutsideGit } from "../../workspace/ownership/outside-git.ts";
import { takeInUserChanges } from "../../workspace/ownership/user-changes.ts";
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
import { addToBest, keepOthersChanges } from "./others.ts";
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

  async open(checkout) {
    await recordCheckout(checkout, repoOf(checkout), checkout.run.worktree?.base);
    await takeInUserChanges(checkout, (changes) => addToBest(checkout, changes));
    await settleOwed(checkout);
  },

  async next(checkout, forbidden) {
    await settleOwed(checkout);
    await measureSummit(checkout);
    if (!checkout.lane.open) saveLeftOut(checkout.loop, "attempt", await keepTree(checkout, repoOf(checkout)));
    const failing = stalled(checkout.run, checkout.lane);
    if (failing?.status === "failed") return failing;
    // After an iteration, `finish` has looked already.
    const { ending } = checkout.loop.undoSteps ? await conclude(checkout, false) : {};
    return ending ?? forbidden() ?? latestSnapshot(checkout);
  },

  assignment: (checkout) => briefing(checkout.run),

  inspect: async () => ({ checks: [], flagged: false, results: [], feedback: [], runsOwnGates: true }),

  async finish(checkout, claim, { submission }) {
    const outside = await changedOutOfGit(checkout);
    const lasting = outside.filter(({ isTracked }) => isTracked).map(({ path }) => path);
    if (lasting.length) {
      recordNotUndone(checkout, lasting);
      const reason = `the attempt changed ${showPaths(lasting)}, which no checkpoint holds, so it can be neither kept nor undone. Put that back or commit it, and resume`;
      return { accepted: false, results: [], feedback: [], ending: { status: "paused", reason } };
    }
    await settleOwed(checkout);
    await measureSummit(checkout);
    const { climb } = checkout.run;
    const tree = checkout.lane.checkpoint;
    if (!climb || !tree) {
      const reason = "the checkpoint failed, so the attempt could not be undone. Mend that";
      return { accepted: false, results: [], feedback: [], ending: { status: "paused", reason } };
    }
    const paths = outside.map(({ path }) => path);
    const decision = await decide(checkout, climb, tree, paths);
    if (decision.halt) return { accepted: false, results: [], feedback: [], ending: decision.halt };
    await keepOthersChanges(checkout);
    const feedback = await carryOut(checkout, climb, decision);
    if (decision.outcome !== "kept" && paths.length) recordNotUndone(checkout, paths);
    const unsettled = decision.outcome === "kept" ? undefined : await confirmBest(checkout, climb);
    if (unsettled) return { accepted: false, results: [], feedback, ending: unsettled };
    const { ending, results } = claim.blocked
      ? { ending: outcomeOf(claim, []), results: [] }
      : await conclude(checkout, claim.done, submission);
    if (claim.done && !ending && !results.length)
      feedback.push("Your promise does not end the loop: the score or a gate is not there yet.");
    return { accepted: decision.outcome === "kept", ending, results, feedback };
  },

  async leave(checkout, standstill) {
    const { lane, repo, run } = checkout;
    if (!run.climb || !repo) return;
    const isInTurn = lane.open && !lane.checkpoint;
    if (standstill) await takeInUserChanges(checkout, (changes) => addToBest(checkout, changes), standstill);
    else if (!isInTurn) await keepOthersChanges(checkout);
    const { summit, owed } = checkout.run.climb ?? run.climb;
    const present = await presentSummit(checkout);
    const isAtSummit = present.tree === summit.tree && (present.head === summit.head || !lane.open);
    if (isAtSummit && !owed) return;
    if (isInTurn && !owed) await takeCheckpoint(checkout, lane.iteration);
    await goBack(checkout, summit);
  },
};

/** What the latest turn changed, and no undo can take back. */
async function changedOutOfGit(checkout: Checkout): Promise<{ path: GitPath; isTracked: boolean }[]> {
  const repo = repoOf(checkout);
  const { summit } = checkout.run.climb ?? {};
  if (!summit) return [];
  const changes = await changesOutsideGit(
    checkout,
    repo,
    await keepTree(checkout, repo),
    summit.tree,
    checkout.lane.turns?.slice(-1),
  );
  const lasting = changes.filter(({ kind }) => kind !== "build" && kind !== "hidden");
  const inBest = new Set(lasting.length ? await pathsIn(repo, summit.tree) : []);
  return lasting.map(({ path }) => ({ path, isTracked: inBest.has(withoutSlash(path)) }));
}

/** Where something was left as it is, the best files must still give the best score. */
async function confirmBest(checkout: Checkout, before: Climb): Promise<Ending | undefined> {
  const { notUndone, measuredUnder } = checkout.run.climb ?? before;
  if (!notUndone || measuredUnder) return undefined;
  await measureSummit(checkout);
  const { best, isNoisy } = checkout.run.climb ?? before;
  if (isNoisy || best === before.best) return undefined;
  const moved = `${showScore(before.best, before)} to ${showScore(best, before)}`;
  const reason = `${oneLine(notUndone.join(", "), 400)} changed and cannot be undone, which takes the score from ${moved}. Put that back or accept it, and resume`;
  return { status: "paused", reason };
}

/** Keeps or undoes an attempt, and returns what the next agent is told. */
async function carryOut(checkout: Checkout, climb: Climb, decision: Decision): Promise<string[]> {
  const { outcome, why, score, isGain, isNoisy, details = [] } = decision;
  const { iteration, reply } = checkout.lane;
  const [words = ""] = withoutPromises(reply?.words ?? "").split("\n");
  const summit = outcome === "kept" ? await presentSummit(checkout) : undefined;
  const isUndone = outcome === "undone";
  const { unit } = climb;
  checkout.record({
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
    checkout.notice("The same files gave another score, so from now on a gain must be borne out");
  const undone = await settleOwed(checkout);
  if (!undone) return details;
  const files = undone.files?.length
    ? ` These files were put back as they were before it: ${undone.files.join(", ")}.`
    : "";
  const commits = undone.commits?.length ? " Its commits are off the branch." : "";
  const memory = checkout.loop.driver.startsAgents
    ? ""
    : " What you remember writing there is gone, so read them again before you edit.";
  return [`The last attempt was undone (${why}).${files}${commits}${memory}`, ...details];
}

/** The ending, if the climb is at it. The reviewer and the commit's hooks get their say only now. */
async function conclude(
  checkout: Checkout,
  isPromised: boolean,
  submission?: Submission,
): Promise<Pick<Verdict, "ending" | "results">> {
  const { climb, worktree, iteration } = checkout.run;
  const ending = climbEnding(checkout.run, isPromised);
  if (!climb || ending?.status !== "completed") return { ending, results: [] };
  await work.leave?.(checkout);
  const asked =
    submission ?? (iteration ? { task: () => checkout.run.task, summary: "", isLastChance: () => true } : undefined);
  const round = await runRound(checkout, {
    purpose: "final",
    results: climb.gates,
    isCheckedAlready: true,
    submission: asked,
  });
  const results = round.results.slice(climb.gates.length);
  if (round.halt) return { ending: round.halt, results };
  if (worktree && allPass(results)) {
    results.push(recordResult(checkout, await commitTask(checkout, worktree.base)));
    checkout.record({ type: "summit-moved", summit: await presentSummit(checkout), commits: [] });
  }
  return { ending: allPass(results) ? ending : climbEnding(checkout.run, false), results };
}
