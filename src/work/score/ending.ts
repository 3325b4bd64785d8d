import { plural } from "../../common/text.ts";
import { canEscalate } from "../../rules/escalation.ts";
import type { Ending } from "../../state/events.ts";
import { laneOf, type Run } from "../../state/run.ts";
import { gainOver } from "./reading.ts";
import { showScore } from "./words.ts";

/** How a climb ends of itself, if it does now. To be completed, it must still pass a review and its commit. */
export function climbEnding(run: Run, isPromised: boolean): Ending | undefined {
  const { climb, settings } = run;
  if (!climb) return undefined;
  const { target_score: target, stall_limit: limit } = settings;
  const isGreen = climb.gates.every(({ ok }) => ok);
  const isDry = !!limit && climb.iterationsWithoutGain >= limit && !canEscalate(run, laneOf(run, ""));
  const dry = `no gain in ${plural(climb.iterationsWithoutGain, "iteration")}`;
  if (target !== undefined && isGreen && gainOver(settings, climb.bestScore, target) >= 0)
    return { status: "completed", reason: `the target of ${showScore(target, climb)} is reached` };
  if (target === undefined && isGreen && gainOver(settings, climb.bestScore, climb.start) > 0 && (isDry || isPromised))
    return { status: "completed", reason: isPromised ? "the agent sees no more to gain" : dry };
  return isDry ? { status: "stalled", reason: dry } : undefined;
}
