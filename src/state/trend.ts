import type { Event } from "./events.ts";
import type { Lane } from "./lane.ts";
import type { Run } from "./run.ts";

// How the checks have gone from one iteration to the next.

const ROUNDS_KEPT = 6;

export interface Trend {
  /** For each check, the latest iteration after which it passed, and the files then. */
  passed?: Record<string, { iteration: number; tree?: string }>;
  /** The latest after which every gate passed. 0 is the start. */
  green?: number;
  /** The failing tests of the latest rounds. */
  failing?: { iteration: number; count: number; digest: string }[];
}

export function trendAfter(
  { gates, slow, climb }: Run,
  { trend = {}, iteration, checkpoint }: Lane,
  event: Event,
): Trend | undefined {
  if (climb || event.type === "story-started" || event.type === "rolled-back") return undefined;
  const isGreen = () => gates.some(({ kind }) => kind === "verify") && gates.every(({ ok }) => ok);
  if (event.type === "baseline" && !iteration) return isGreen() ? { ...trend, green: 0 } : trend;
  if (event.type === "iteration-ended") {
    const wasSkipped = slow.length > 0 && !event.claimed;
    return event.green && !wasSkipped && isGreen() ? { ...trend, green: iteration } : trend;
  }
  if (event.type !== "gate") return trend;
  if (event.failing) {
    const earlier = (trend.failing ?? []).filter((round) => round.iteration !== iteration);
    return { ...trend, failing: [...earlier, { iteration, ...event.failing }].slice(-ROUNDS_KEPT) };
  }
  if (event.kind !== "verify" || !event.ok || event.baseline) return trend;
  return { ...trend, passed: { ...trend.passed, [event.name]: { iteration, tree: checkpoint } } };
}
