import { InputError } from "../common/errors.ts";
import { pathFrom } from "../common/files.ts";
import { oneLine } from "../common/text.ts";
import type { Submission } from "../gates/gate.ts";
import { recordResult, runRound } from "../gates/round.ts";
import { unlessRefused } from "../git/git.ts";
import { headOf } from "../git/history.ts";
import { DEFAULTS } from "../options/defaults.ts";
import { isProofOn } from "../options/gates.ts";
import type { Climb } from "../rules/climb.ts";
import { climbEnding } from "../rules/climb.ts";
import { allPass, outcomeOf, stalled } from "../rules/decide.ts";
import { withoutPromises } from "../rules/tags.ts";
import type { Loop } from "../store/loop.ts";
import { repoOf } from "../work/repo.ts";
import { commitTask, work as task } from "../work/task.ts";
import type { Verdict, Work } from "../work/work.ts";
import { latestSnapshot, takeCheckpoint } from "../workspace/checkpoints.ts";
import type { Decision } from "./attempt.ts";
import { decide } from "./attempt.ts";
import { briefing } from "./briefing.ts";
import { goBack, presentSummit, settleOwed, takeInUserChanges } from "./files.ts";
import { scriptsOfScore } from "./gaming.ts";
import { measureSummit } from "./measure.ts";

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
    const failing = stalled(loop.run, loop.lane);
    if (failing?.status === "failed") return failing;
    // After an iteration, `finish` has looked already.
    const { ending } = loop.undoSteps ? await conclude(loop, false) : {};
    return ending ?? forbidden() ?? latestSnapshot(loop);
  },

  assignment: (loop) => briefing(loop.run),

  inspect: async () => ({ checks: [], flagged: false, results: [], feedback: [], runsOwnGates: true }),

  async finish(loop, claim, { submission }) {
    await settleOwed(loop);
    await measureSummit(loop);
    const { climb } = loop.run;
    const tree = loop.lane.checkpoint;
    if (!climb || !tree) {
      const reason = "the checkpoint failed, so the attempt could not be undone. Mend that";
      return { accepted: false, results: [], feedback: [], ending: { status: "paused", reason } };
    }
    const decision = await decide(loop, climb, tree);
    if (decision.halt) return { accepted: false, results: [], feedback: [], ending: decision.halt };
    const feedback = await carryOut(loop, climb, decision);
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
    if (standstill) await takeInUserChanges(loop, standstill);
    const { summit, owed } = loop.run.climb ?? run.climb;
    const present = await presentSummit(loop);
    const isAtSummit = present.tree === summit.tree && (present.head === summit.head || !lane.open);
    if (isAtSummit && !owed) return;
    if (lane.open && !owed && !lane.checkpoint) await takeCheckpoint(loop, lane.iteration);
    await goBack(loop, summit);
  },
};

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
