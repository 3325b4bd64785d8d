import type { Submission } from "../../gates/gate.ts";
import { confirmRound, recordResult } from "../../gates/round.ts";
import { allPass } from "../../rules/endings.ts";
import type { StopPoint } from "../../state/events.ts";
import type { Checkout } from "../../store/checkout.ts";
import { takeCheckpoint } from "../../workspace/checkpoints/take.ts";
import { takeInUserChanges } from "../../workspace/ownership/user-changes.ts";
import { commitTask } from "../task/work.ts";
import type { Verdict } from "../work.ts";
import { climbEnding } from "./ending.ts";
import { goBack, presentFiles } from "./files.ts";
import { addToBest, keepOthersChanges } from "./others.ts";

/** The ending, if the climb is at it. The reviewer and the commit's hooks get their say only now. */
export async function conclude(
  checkout: Checkout,
  isPromised: boolean,
  submission?: Submission,
): Promise<Pick<Verdict, "ending" | "results">> {
  const { climb, worktree, iteration } = checkout.run;
  const ending = climbEnding(checkout.run, isPromised);
  if (!climb || ending?.status !== "completed") return { ending, results: [] };
  await leaveBest(checkout);
  const asked =
    submission ?? (iteration ? { task: () => checkout.run.task, summary: "", isLastChance: () => true } : undefined);
  const round = await confirmRound(checkout, {
    purpose: "final",
    results: climb.gates,
    submission: asked,
  });
  const results = round.results.slice(climb.gates.length);
  if (round.halt) return { ending: round.halt, results };
  if (worktree && allPass(results)) {
    results.push(recordResult(checkout, await commitTask(checkout)));
    checkout.record({ type: "summit-moved", summit: await presentFiles(checkout), commits: [] });
  }
  return { ending: allPass(results) ? ending : climbEnding(checkout.run, false), results };
}

/** Every ending but a pause leaves the best files. */
export async function leaveBest(checkout: Checkout, stopPoint?: StopPoint): Promise<void> {
  const { lane, repo, run } = checkout;
  if (!run.climb || !repo) return;
  const isInTurn = lane.open && !lane.checkpoint;
  if (stopPoint) await takeInUserChanges(checkout, (changes) => addToBest(checkout, changes), stopPoint);
  else if (!isInTurn) await keepOthersChanges(checkout);
  const { best, pendingRestore } = checkout.run.climb ?? run.climb;
  const present = await presentFiles(checkout);
  const isAtBest = present.tree === best.tree && (present.head === best.head || !lane.open);
  if (isAtBest && !pendingRestore) return;
  if (isInTurn && !pendingRestore) await takeCheckpoint(checkout, lane.iteration);
  await goBack(checkout, best);
}
