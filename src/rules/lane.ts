import type { Event, EventOf, Snapshot } from "./events.ts";

/** One line of work. A run has the lane "", and one more for each story in a worktree. */
export interface Lane {
  iteration: number;
  /** The iteration has begun and not ended, so it is the one to repeat. */
  open: boolean;
  story?: EventOf<"story-started">;
  attempts: number;
  idle: number;
  before: Snapshot;
  /** The tree that a review compares with. */
  base?: string;
  reply?: EventOf<"replied">;
  last?: EventOf<"iteration-ended">;
}

export const NEW_LANE: Lane = { iteration: 0, open: false, attempts: 0, idle: 0, before: {} };

export function laneChange(lane: Lane, event: Event): Partial<Lane> {
  switch (event.type) {
    case "edited":
      return { iteration: event.iteration ?? lane.iteration };
    case "baseline":
      return { base: event.tree };
    case "iteration-started": {
      const before = { fingerprint: event.before.mark, tree: event.before.tree };
      return { iteration: event.iteration, open: true, before };
    }
    case "iteration-ended":
      return {
        open: false,
        last: event,
        attempts: lane.attempts + (lane.open && !event.excused ? 1 : 0),
        idle: event.idle ? lane.idle + 1 : 0,
      };
    case "replied":
      return { reply: event };
    case "story-started":
      return { story: event, attempts: 0, idle: 0, base: (event.worktree && lane.base) || event.tree };
    case "story-passed":
    case "story-skipped":
    case "story-dropped": {
      // What went wrong with one story is no concern of the next.
      const last = lane.last && { ...lane.last, feedback: [], calls: undefined };
      return { story: undefined, attempts: 0, idle: 0, last };
    }
    default:
      return {};
  }
}

export function withoutFeedback({ last, story, ...lane }: Lane): Lane {
  return { ...lane, last: last && { ...last, feedback: [] }, story: story && { ...story, feedback: [] } };
}
