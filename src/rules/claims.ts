import { oneLine } from "../common/text.ts";
import { DEFAULT_PROMISE } from "../options/defaults.ts";
import { GATES, gatesIn, isProofOn } from "../options/gates.ts";
import { isSet } from "../options/option.ts";
import { workKindOf } from "../options/work.ts";
import type { Lane } from "../state/lane.ts";
import type { Run } from "../state/run.ts";
import { DRIVERS } from "./drivers.ts";
import { findPromises, isBlocked } from "./tags.ts";

/** What a driver reports of one iteration. */
export interface Turn {
  reply: string;
  /** Which of the agents that we start took the turn. */
  agent?: string;
  /** Digests of the tool calls. Absent when unknown, which differs from none. */
  calls?: string[];
  /** Commands and tools that the agent was refused. */
  denied?: string[];
  /** What the agent left running, which was ended. */
  ended?: string;
  /** The iteration ended in this error, or timed out. */
  error?: string;
}

export interface Claim {
  done: boolean;
  /** The agent's reason, if it gave up. */
  blocked?: string;
  /** Why something that looked like a claim was not taken as one. */
  passedOver?: string;
  /** The claim was passed over because it came before --min-iterations. */
  early?: boolean;
}

/** What counts as a claim: one of these promises, or "always" for every iteration. */
export function claimsOf({
  settings,
  mode,
  failedAtBaseline,
}: Pick<Run, "settings" | "mode" | "failedAtBaseline">): string[] | "always" {
  const { completion_promise } = settings;
  if (completion_promise?.length) return completion_promise;
  if (workKindOf(settings).needsPromise) return [DEFAULT_PROMISE];
  const gates = gatesIn(settings);
  if (gates.some((name) => GATES[name].judgesTask)) return "always";
  if (!isProofOn(settings) && beganFailing({ settings, failedAtBaseline })) return "always";
  return gates.length || DRIVERS[mode].startsAgents ? [DEFAULT_PROMISE] : [];
}

function beganFailing({ settings, failedAtBaseline }: Pick<Run, "settings" | "failedAtBaseline">): boolean {
  return !!settings.verify?.some((check) => failedAtBaseline?.includes(check));
}

/**
 * Whether passing gates stand for a claim that the agent has not made. So an agent that never promises still
 * finishes, in a loop that began with a failing check and names no promise.
 */
export function gatesStandForClaim(run: Run, lane: Lane, turn: Turn, claim: Claim, facts: IterationFacts): boolean {
  const { completion_promise, agent_command, min_iterations = 0 } = run.settings;
  if (isSet(completion_promise) || workKindOf(run.settings).needsPromise || !beganFailing(run)) return false;
  if (claim.done || claim.blocked || turn.error || lane.iteration < min_iterations) return false;
  const isThirdInARow = !!agent_command && DRIVERS[run.mode].startsAgents && (lane.greenStreak ?? 0) >= 2;
  return facts.changed === false || facts.isLast || isThirdInARow;
}

export interface IterationFacts {
  /** Whether a file changed; undefined when we cannot tell. */
  changed?: boolean;
  /** A limit forbids another iteration. */
  isLast: boolean;
}

/** Reads an iteration. `sent` is the prompt it was given; `flagged` means that it set its story's flag. */
export function readClaim(run: Run, iteration: number, turn: Turn, sent: string, flagged: boolean): Claim {
  if (turn.error) return { done: false };
  const claims = claimsOf(run);
  const tags = findPromises(turn.reply, sent);
  const blocks = tags.filter((tag) => isBlocked(tag.text));
  const promised = tags.filter((tag) => claims !== "always" && claims.includes(tag.text));
  const blocked = blocks.findLast((tag) => tag.meant)?.text;
  const said = flagged || promised.some((tag) => tag.meant);
  const minimum = run.settings.min_iterations ?? 0;
  if (iteration < minimum) {
    if (!said && !blocked) return { done: false };
    const passedOver = `Your claim was passed over: this loop runs at least ${minimum} iterations. Check the work again and improve it.`;
    return { done: false, passedOver, early: true };
  }
  if (blocked) {
    const reason = blocked.replace(/^BLOCKED[\s\p{P}]*?(?:[\s:：_–—-]+|$)/u, "");
    return { done: false, blocked: reason || "no reason given" };
  }
  if (said || claims === "always") return { done: true };
  if (promised.length || blocks.length) {
    return {
      done: false,
      passedOver:
        "A promise tag in your last reply was passed over as a mere mention. When you mean it, put it on its own line, outside code and quotes.",
    };
  }
  const other = claims.length ? tags.find((tag) => tag.meant) : undefined;
  return {
    done: false,
    passedOver: other && `"${oneLine(other.text, 80)}" is not this loop's promise: the text must match exactly.`,
  };
}
