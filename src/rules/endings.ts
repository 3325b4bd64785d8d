import { quoteForPosix } from "../common/quote.ts";
import { oneLine, plural } from "../common/text.ts";
import type { Ending, GateResult } from "../state/events.ts";
import type { Lane } from "../state/lane.ts";
import type { Run } from "../state/run.ts";
import { apply, laneOf } from "../state/run.ts";
import { limitReached } from "./budget.ts";
import type { Claim, Turn } from "./claims.ts";
import { canEscalate } from "./escalation.ts";

/** Whether a limit or a stall would end the loop after the iteration in progress, even as a free retry. */
export function isLastIteration(run: Run, laneName: string, idle: boolean, now: number): boolean {
  const { iteration } = laneOf(run, laneName);
  const closing = { type: "iteration-ended", iteration, claimed: false, idle, excused: true } as const;
  const after = apply(run, { ...closing, feedback: [], at: run.at, lane: laneName });
  const lane = laneOf(after, laneName);
  return !!(limitReached(after, lane, now)?.limit ?? stalled(after, lane));
}

/** Whether a run can be resumed or steered. A completed one can, once some of its work has been rolled back. */
export function canGoOn({ status, rolledBack }: Run): boolean {
  return status !== "completed" || !!rolledBack;
}

export function allPass(results: readonly GateResult[]): boolean {
  return results.every((result) => result.ok);
}

/** Done is a claim that passes every gate. */
export function outcomeOf(claim: Claim, gates: readonly GateResult[]): Ending | undefined {
  if (claim.blocked) return { status: "blocked", reason: gaveUp(claim.blocked) };
  if (!claim.done || !allPass(gates)) return undefined;
  const unchecked = "the agent says that it is done; no gate checked that";
  return { status: "completed", reason: gates.length ? "every gate passed" : unchecked };
}

export function gaveUp(reason: string): string {
  return `the agent gave up: ${oneLine(reason, 500)}`;
}

/** An agent that was refused and changed nothing would only be refused again. */
export function deniedOutright({ denied = [] }: Turn, changed: boolean | undefined): Ending | undefined {
  if (!denied.length || changed !== false) return undefined;
  return {
    status: "blocked",
    reason: `the agent changed nothing after ${plural(denied.length, "denied tool call")}. To allow that, type: ${resumeAllowing(denied)}`,
  };
}

/** `changed` is undefined when we cannot tell; the unknown is never idleness. */
export function isIdle(lane: Lane, { calls }: Turn, changed: boolean | undefined): boolean {
  if (changed !== false || !calls) return false;
  const earlier = new Set(lane.last?.calls);
  return calls.every((call) => earlier.has(call));
}

export function stalled(run: Run, lane: Lane): Ending | undefined {
  const limit = run.settings.stall_limit;
  if (!limit || lane.idle < limit || canEscalate(run, lane)) return undefined;
  const error = lane.reply?.error;
  if (error) return { status: "failed", reason: `the agent keeps failing: ${error}` };
  return {
    status: "stalled",
    reason: `${plural(lane.idle, "iteration")} in a row changed no file and tried nothing new`,
  };
}

export function resumeAllowing(denied: string[]): string {
  const flags = [...new Set(denied)].slice(0, 6).map((what) => `--allow ${quoteForPosix(oneLine(what))}`);
  return `ralph resume ${flags.join(" ")}`;
}
