import { oneLine } from "../../common/text.ts";
import type { GitPath } from "../../git/paths.ts";
import { showPaths, withoutSlash } from "../../git/paths.ts";
import { pathsIn } from "../../git/trees.ts";
import type { Ending } from "../../state/events.ts";
import { withoutPromises } from "../../state/reply.ts";
import type { Climb } from "../../state/score.ts";
import type { Checkout } from "../../store/checkout.ts";
import { keepTree } from "../../workspace/checkpoints/take.ts";
import { changesOutsideGit } from "../../workspace/ownership/outside-git.ts";
import { repoOf } from "../../workspace/repo.ts";
import type { Decision } from "./attempt.ts";
import { decide } from "./attempt.ts";
import { finishRestore, presentFiles, recordNotUndone } from "./files.ts";
import { measureBest } from "./measure.ts";
import { keepOthersChanges } from "./others.ts";
import { showScore } from "./words.ts";

export interface Scored {
  isKept?: boolean;
  /** What the next agent is told. */
  feedback?: string[];
  halt?: Ending;
}

/** Keeps or undoes the turn that has just ended. */
export async function scoreTurn(checkout: Checkout): Promise<Scored> {
  const outside = await changedOutOfGit(checkout);
  const lasting = outside.filter(({ isTracked }) => isTracked).map(({ path }) => path);
  if (lasting.length) {
    recordNotUndone(checkout, lasting);
    const reason = `the attempt changed ${showPaths(lasting)}, which no checkpoint holds, so it can be neither kept nor undone. Put that back or commit it, and resume`;
    return { halt: { status: "paused", reason } };
  }
  await finishRestore(checkout);
  await measureBest(checkout);
  return scoreAttempt(
    checkout,
    checkout.lane.checkpoint,
    outside.map(({ path }) => path),
  );
}

/** `outside` is what the attempt changed out of git. */
export async function scoreAttempt(checkout: Checkout, tree: string | undefined, outside: GitPath[]): Promise<Scored> {
  const { climb } = checkout.run;
  if (!climb || !tree) {
    return {
      halt: { status: "paused", reason: "the checkpoint failed, so the attempt could not be undone. Fix that" },
    };
  }
  const decision = await decide(checkout, climb, tree, outside);
  if (decision.halt) return { halt: decision.halt };
  await keepOthersChanges(checkout);
  const feedback = await carryOut(checkout, climb, decision);
  if (decision.outcome === "kept") return { isKept: true, feedback };
  if (outside.length) recordNotUndone(checkout, outside);
  return { feedback, halt: await confirmBest(checkout, climb) };
}

/** What the latest turn changed, and no undo can take back. */
async function changedOutOfGit(checkout: Checkout): Promise<{ path: GitPath; isTracked: boolean }[]> {
  const repo = repoOf(checkout);
  const { best } = checkout.run.climb ?? {};
  if (!best) return [];
  const changes = await changesOutsideGit(
    checkout,
    repo,
    await keepTree(checkout, repo),
    best.tree,
    checkout.lane.turns?.slice(-1),
  );
  const lasting = changes.filter(({ kind }) => !["build", "hidden", "untracked"].includes(kind));
  const inBest = new Set(lasting.length ? await pathsIn(repo, best.tree) : []);
  return lasting.map(({ path }) => ({ path, isTracked: inBest.has(withoutSlash(path)) }));
}

/** Where something was left as it is, the best files must still give the best score. */
async function confirmBest(checkout: Checkout, before: Climb): Promise<Ending | undefined> {
  const { notUndone, measuredUnder } = checkout.run.climb ?? before;
  if (!notUndone || measuredUnder) return undefined;
  await measureBest(checkout);
  const { bestScore: best, isNoisy } = checkout.run.climb ?? before;
  if (isNoisy || best === before.bestScore) return undefined;
  const moved = `${showScore(before.bestScore, before)} to ${showScore(best, before)}`;
  const reason = `${oneLine(notUndone.join(", "), 400)} changed and cannot be undone, which takes the score from ${moved}. Put that back or accept it, and resume`;
  return { status: "paused", reason };
}

/** Keeps or undoes an attempt, and returns what the next agent is told. */
async function carryOut(checkout: Checkout, climb: Climb, decision: Decision): Promise<string[]> {
  const { outcome, why, score, isGain, isNoisy, details = [] } = decision;
  const { iteration, reply } = checkout.lane;
  const [words = ""] = withoutPromises(reply?.words ?? "").split("\n");
  const summit = outcome === "kept" ? await presentFiles(checkout) : undefined;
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
    checkout.notice("The same files gave another score, so from now on a gain must be confirmed");
  const undone = await finishRestore(checkout);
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
