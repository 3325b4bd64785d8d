import { type BaselineResults, isBaselineCheck, withResult } from "./baseline.ts";
import type { Event, EventOf, Snapshot } from "./events.ts";
import type { Run } from "./run.ts";

/** One line of work. A run has the lane "", and one more for each story in a worktree. */
export interface Lane {
  iteration: number;
  /** The iteration has begun and not ended, so it is the one to repeat. */
  open: boolean;
  story?: EventOf<"story-started">;
  attempts: number;
  idle: number;
  before: Snapshot;
  /** The tree of its baseline, which a review and the proof compare with. */
  base?: string;
  /** How each check did on that tree, by name. */
  baseline: BaselineResults;
  /** The agent has been shown those results. */
  briefed?: boolean;
  reply?: EventOf<"replied">;
  last?: EventOf<"iteration-ended">;
}

export const NEW_LANE: Lane = { iteration: 0, open: false, attempts: 0, idle: 0, before: {}, baseline: {} };

export function laneChange(run: Run, lane: Lane, event: Event): Partial<Lane> {
  switch (event.type) {
    case "edited":
      return { iteration: event.iteration ?? lane.iteration };
    case "baseline":
      return { base: event.tree, baseline: { ...lane.baseline, ...run.baseline } };
    case "gate":
      return isBaselineCheck(event) ? { baseline: withResult(lane.baseline, event), briefed: false } : {};
    case "iteration-started": {
      const before = { fingerprint: event.before.mark, tree: event.before.tree };
      return { iteration: event.iteration, open: true, before };
    }
    case "iteration-ended":
      return {
        open: false,
        briefed: true,
        last: event,
        attempts: lane.attempts + (lane.open && !event.excused ? 1 : 0),
        idle: event.idle ? lane.idle + 1 : 0,
      };
    case "replied":
      return { reply: event };
    case "story-started": {
      const fresh = { story: event, attempts: 0, idle: 0, briefed: false };
      // A worktree keeps the work of a story that was set aside, and so its baseline too.
      if (event.worktree && lane.base) return fresh;
      return { ...fresh, base: event.tree, baseline: { ...lane.baseline, ...run.baseline } };
    }
    case "story-passed":
    case "story-skipped":
    case "story-dropped": {
      // What went wrong with one story is no concern of the next.
      const last = lane.last && { ...lane.last, feedback: [], calls: undefined };
      return { story: undefined, attempts: 0, idle: 0, last, baseline: event.lane ? lane.baseline : {} };
    }
    default:
      return {};
  }
}

export function withoutFeedback({ last, story, ...lane }: Lane): Lane {
  return { ...lane, last: last && { ...last, feedback: [] }, story: story && { ...story, feedback: [] } };
}

/** Iterations that have begun and not ended. */
export function unfinished(run: Run): number {
  return Object.values(run.lanes).filter((lane) => lane.open).length;
}
