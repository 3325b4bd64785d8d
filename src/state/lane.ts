import { type Attempts, attemptsAfter } from "./attempts.ts";
import { type BaselineResults, isBaselineCheck, withResult } from "./baseline.ts";
import { type Escalation, escalationAfter } from "./escalation.ts";
import type { Event, EventOf, Snapshot, StopPoint } from "./events.ts";
import type { Doubt, Proof } from "./proof.ts";
import { type Said, summaryFrom } from "./reply.ts";
import type { Run } from "./run.ts";
import type { Trend } from "./trend.ts";
import { trendAfter } from "./trend.ts";

/** One line of work. A run has the lane "", and one more for each story in a worktree. */
export interface Lane {
  iteration: number;
  /** The iteration has begun and not ended, so it is the one to repeat. */
  open: boolean;
  story?: EventOf<"story-started">;
  /** The identities of the story's commits that now lie under the user's. */
  buried?: string[];
  attempts: number;
  freeRetries?: number;
  /** Where the run stopped, until what the user has changed here since is taken in. */
  stopPoint?: StopPoint;
  /** The user has added a note since the latest prompt was written. */
  hasNewNote?: boolean;
  /** The run has been resumed, and no iteration has ended here since. */
  wasStopped?: boolean;
  /** The user has changed files since its baseline. */
  userChanged?: boolean;
  /** In the iteration in progress, one of the agent's tool calls named the state file. */
  namedStateFile?: boolean;
  /** The tree of the latest snapshot that the journal has. */
  known?: string;
  idle: number;
  before: Snapshot;
  /** The tree of its baseline, which a review and the proof compare with. */
  base?: string;
  /** How each check did on that tree, by name. */
  baseline: BaselineResults;
  /** The agent has been shown those results. */
  briefed?: boolean;
  /** The tree of its latest checkpoint. */
  checkpoint?: string;
  /** Iterations in a row that ended with every gate passing. */
  greenStreak?: number;
  /** The doubts that have been put to the agent, with its answers. */
  asked?: Doubt[];
  askedIn?: number;
  /** The claim that raised the first of them. */
  doubted?: Said;
  /** Of the latest claim, if the proof accepted it. */
  proof?: Proof;
  /** A takeback that has begun, and must be finished before the files are looked at. */
  takeback?: EventOf<"taking-back">;
  /** When the agent was at work on this task or story. A file that was written then is the agent's. */
  turns?: { from: number; to?: number }[];
  /** The user's commit hook refused the latest commit. */
  isRefusedByHook?: boolean;
  trend?: Trend;
  tried?: Attempts;
  escalation?: Escalation;
  reply?: EventOf<"replied">;
  last?: EventOf<"iteration-ended">;
}

const TURNS_KEPT = 50;

export const NEW_LANE: Lane = { iteration: 0, open: false, attempts: 0, idle: 0, before: {}, baseline: {} };

export function laneAfter(run: Run, lane: Lane, event: Event): Lane {
  const taken = event.endsTakeback && { takeback: undefined, known: lane.takeback?.files?.to ?? lane.known };
  return {
    ...lane,
    ...laneChange(run, lane, event),
    ...taken,
    turns: turnsAfter(lane, event),
    trend: trendAfter(run, lane, event),
    tried: attemptsAfter(run, lane, event),
    escalation: escalationAfter(run, lane, event),
  };
}

export function isDuring(turns: Lane["turns"] = [], time = 0): boolean {
  return turns.some(({ from, to = Number.POSITIVE_INFINITY }) => time >= from && time <= to + 1);
}

function turnsAfter({ turns = [], base }: Lane, event: Event): Lane["turns"] {
  const endedAt = (time: number) => turns.map(({ from, to = time }) => ({ from, to }));
  if (event.type === "story-started") return event.worktree && base ? turns : [];
  if (event.type === "replied") return endedAt(Date.parse(event.at));
  if (event.type === "ended") return endedAt(event.left?.time ?? Date.parse(event.at));
  if (event.type !== "iteration-started") return turns;
  const all = [...endedAt(Date.parse(event.at)), { from: Date.parse(event.at) }];
  const [first, second, ...rest] = all;
  return first && second && all.length > TURNS_KEPT ? [{ ...second, from: first.from }, ...rest] : all;
}

function laneChange(run: Run, lane: Lane, event: Event): Partial<Lane> {
  switch (event.type) {
    case "taking-back":
      return { takeback: event };
    case "takeback-abandoned":
      return { takeback: undefined };
    case "edited":
      return { iteration: event.iteration ?? lane.iteration };
    case "baseline":
      return {
        base: event.tree,
        baseline: { ...lane.baseline, ...run.baseline },
        // What the user changed before a follow-up does not do its work.
        userChanged: lane.userChanged && !(run.followUps && !run.failedAtBaseline),
      };
    case "gate":
      if (event.kind === "commit") return { isRefusedByHook: !event.ok && !!event.verbatim };
      return isBaselineCheck(event) ? { baseline: withResult(lane.baseline, event), briefed: false } : {};
    case "iteration-started": {
      const before = { fingerprint: event.before.mark, tree: event.before.tree };
      return {
        iteration: event.iteration,
        open: true,
        hasNewNote: false,
        before,
        known: before.tree,
        stopPoint: undefined,
        checkpoint: undefined,
      };
    }
    case "iteration-ended":
      return {
        open: false,
        briefed: true,
        wasStopped: false,
        namedStateFile: false,
        freeRetries: (lane.freeRetries ?? 0) + (event.excused ? 1 : 0),
        greenStreak: event.green ? (lane.greenStreak ?? 0) + 1 : 0,
        last: event,
        attempts: lane.attempts + (lane.open && !event.excused ? 1 : 0),
        idle: event.idle ? lane.idle + 1 : 0,
      };
    case "escalated":
      return { idle: 0 };
    case "replied":
      return { reply: event, proof: undefined, checkpoint: undefined };
    case "checkpoint":
      return { checkpoint: event.tree, known: event.tree };
    case "worktree-lost":
      return { story: undefined, base: undefined, baseline: {}, stopPoint: undefined, before: {} };
    case "state-file-named":
      return { namedStateFile: true };
    case "user-changes": {
      const story = lane.story && event.story && { ...lane.story, head: event.story.head, tree: event.story.tree };
      const changed = { userChanged: lane.userChanged || event.files.length > 0, known: event.to };
      // An iteration that is repeated is measured from here.
      const before = event.files.length ? {} : lane.before;
      return {
        ...changed,
        before,
        stopPoint: undefined,
        base: event.base ?? lane.base,
        story: story ?? lane.story,
        buried: event.story?.own,
      };
    }
    case "asked":
      return { asked: event.doubts, askedIn: lane.iteration, doubted: lane.doubted ?? latestSaid(lane) };
    case "proof": {
      const { grade, evidence, doubts, obstacles, shortfalls, notes, unchanged, settled } = event;
      return { proof: { grade, evidence, doubts, obstacles, shortfalls, notes, unchanged, settled } };
    }
    case "story-started": {
      const fresh = {
        story: event,
        attempts: 0,
        freeRetries: 0,
        idle: 0,
        briefed: false,
        userChanged: false,
        buried: [],
      };
      // A worktree keeps the work of a story that was set aside, and so its baseline too.
      if (event.worktree && lane.base) return fresh;
      return { ...fresh, base: event.tree, baseline: { ...lane.baseline, ...run.baseline } };
    }
    case "story-passed":
    case "story-skipped":
    case "story-dropped": {
      // What went wrong with one story is no concern of the next.
      const last = lane.last && { ...lane.last, feedback: [], calls: undefined };
      const baseline = event.lane ? lane.baseline : {};
      return {
        story: undefined,
        attempts: 0,
        idle: 0,
        last,
        baseline,
        asked: undefined,
        doubted: undefined,
        proof: undefined,
        isRefusedByHook: false,
      };
    }
    default:
      return {};
  }
}

type Telling = Pick<Lane, "reply" | "checkpoint" | "doubted">;

function latestSaid({ reply, checkpoint }: Telling): Said {
  return { words: reply?.words ?? "", tree: checkpoint };
}

/** What the agent says that it did for this task or story. */
export function summaryOf(lane: Telling): string {
  return summaryFrom(latestSaid(lane), lane.doubted);
}

export function withoutFeedback({ last, story, ...lane }: Lane): Lane {
  return {
    ...lane,
    asked: undefined,
    doubted: undefined,
    last: last && { ...last, feedback: [] },
    story: story && { ...story, feedback: [] },
  };
}

/** For new work, to which nothing that was said of the last applies. */
export function withoutTask(lane: Lane): Lane {
  return {
    ...withoutFeedback(lane),
    reply: undefined,
    proof: undefined,
    trend: undefined,
    tried: undefined,
    escalation: undefined,
    greenStreak: 0,
  };
}

/** Iterations that have begun and not ended. */
export function unfinished(run: Run): number {
  return Object.values(run.lanes).filter((lane) => lane.open).length;
}
