// Under --escalate: which agent has the work.

import { countsAsAttempt, isNewWork } from "./attempts.ts";
import type { Event } from "./events.ts";
import type { Lane } from "./lane.ts";
import type { Run } from "./run.ts";

export interface Escalation {
  /** The value of --agent, and the place in it of the one that has the work. */
  agents?: string;
  level: number;
  /** How many of the lane's latest attempts are that agent's. */
  attempts: number;
}

/** Another list of agents begins with its first. */
export function escalationOf({ settings }: Run, { escalation }: Lane): Escalation {
  const holds = settings.escalate && escalation && escalation.agents === settings.agent;
  return holds ? escalation : { agents: settings.agent, level: 0, attempts: 0 };
}

export function escalationAfter(run: Run, lane: Lane, event: Event): Escalation | undefined {
  // A gain shows that a climb is no longer stuck.
  if (!run.settings.escalate || isNewWork(event) || (event.type === "attempt" && event.isGain)) return undefined;
  const escalation = escalationOf(run, lane);
  if (event.type === "escalated") return { ...escalation, level: event.level, attempts: 0 };
  return countsAsAttempt(lane, event) ? { ...escalation, attempts: escalation.attempts + 1 } : lane.escalation;
}
