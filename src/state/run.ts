import type { Settings } from "../options/table.ts";
import type { Assumption } from "./assumptions.ts";
import { withAssumptions, withoutWithdrawals } from "./assumptions.ts";
import { type BaselineResults, baselineAfter } from "./baseline.ts";
import type { Ci } from "./ci.ts";
import { ciAfter } from "./ci.ts";
import type { Denial } from "./denials.ts";
import { withDenial } from "./denials.ts";
import type {
  Changes,
  Driver,
  Event,
  EventOf,
  HostMemory,
  IssueRef,
  Limit,
  OwnWorktree,
  Resumer,
  Status,
  StopPoint,
} from "./events.ts";
import { keepsStateFile, WITHHELD_NAMED } from "./events.ts";
import type { FollowUp } from "./follow-up.ts";
import { followUpsAfter, standingBefore } from "./follow-up.ts";
import { type Lane, laneAfter, NEW_LANE, withoutFeedback, withoutTask } from "./lane.ts";
import { type PlanProgress, planAfter } from "./plan.ts";
import { type Proof, proofAfter, withoutStories } from "./proof.ts";
import { type LatestResult, resultsAfter, slowChecksAfter } from "./results.ts";
import type { Climb } from "./score.ts";
import { climbAfter } from "./score.ts";
import { type Spend, withSpend } from "./spend.ts";
import { type Origin, type Rollback, withRollback } from "./undone.ts";

const NOTES_KEPT = 10;
const TAKEOVERS_KEPT = 3;

/** All that is known of a run: a fold of its journal, of bounded size. */
export interface Run extends Driver {
  id: string;
  /** The loop's folder, from the run's own, so that a project can be moved or copied. */
  dir: string;
  /** The top of its work tree, in the same way. */
  top?: string;
  file: string;
  witnessed?: boolean;
  worktree?: OwnWorktree;
  delivered?: EventOf<"delivered">;
  published?: EventOf<"published">;
  git: boolean;
  task: string;
  /** Its agent only writes a plan, and its check only reads that. So none of the project's code runs. */
  makesPlan?: boolean;
  status: Status;
  reason: string;
  limit?: Limit;
  signal?: string;
  /** Its ending was noticed later, and it was last at work at `lastActive`. */
  late?: boolean;
  lastActive?: number;
  settings: Settings;
  resumed?: boolean;
  resumedBy?: Resumer;
  issue?: IssueRef;
  followUps?: FollowUp[];
  /** With those that were rolled back. */
  followUpsGiven?: number;
  hasDroppedFollowUps?: boolean;
  /** The completed work is judged again, as a whole. No agent has been needed while this is "due". */
  recheck?: "due" | "begun";
  /** A completed run has been opened again, and its branch has not yet been compared with the remote's and its base. */
  isCatchingUp?: boolean;
  /** The latest merge of those into its branch. */
  merged?: EventOf<"merged">;
  /** The address of its pull request. */
  pullRequest?: string;
  ci?: Ci;
  /** The first few comments whose authors may not steer it. */
  commentsNotTaken?: string[];
  /** Its worktree has let go of the branch, so that a person can switch to that. */
  isBranchReleased?: boolean;
  /** The RALPH_SLOT of each of its checkouts, while it runs. */
  slots?: number[];
  /** The branch that has all its work. */
  landedIn?: string;
  /** The branch that a plan's own was cut from. */
  planFrom?: string;
  /** What a bare resume grants again. */
  allowance: Settings;
  startedAt: string;
  at: string;
  elapsed: number;
  iteration: number;
  tokens: number;
  cost?: number;
  /** The same, by agent. */
  spend?: Spend[];
  /** The latest few times that the next agent took over. */
  takeovers?: (EventOf<"escalated"> & { iteration: number; story?: string })[];
  lanes: Record<string, Lane>;
  notes: string[];
  /** Checks that failed at the baseline; absent until it is taken. */
  failedAtBaseline?: string[];
  /** How the checks of the whole run did at the start, or after the latest story. */
  baseline: BaselineResults;
  /** Tests that failed at the baseline, and may go on failing. */
  tolerated?: string[];
  /** Checks that needed a second try. */
  flaky?: string[];
  /** The iteration after which --new-baseline was last given. */
  baselineMovedAt?: number;
  slow: string[];
  gates: LatestResult[];
  first?: EventOf<"checkpoint">;
  checkpoint?: EventOf<"checkpoint">;
  waiting?: EventOf<"waiting">;
  /** Waits for the API within this iteration. */
  tries?: number;
  host: HostMemory;
  plan?: PlanProgress;
  climb?: Climb;
  changes?: Changes;
  /** In a plan, of the stories that have passed. Otherwise only once it is completed. */
  proof?: Proof;
  /** How it left the files when it last stopped. */
  stopPoint?: StopPoint;
  /** The latest rollback, until the run is resumed. */
  rolledBack?: EventOf<"rolled-back">;
  /** All of them, which tell what work stands. */
  rollbacks?: Rollback[];
  /** The user has typed the command, and the state file is about to go. */
  isCancelling?: boolean;
  assumptions?: Assumption[];
  /** The first few files that were kept out of git. */
  withheld?: string[];
  /** Removed worktrees that had files in no commit. */
  keptFiles?: EventOf<"worktree-removed">[];
  /** Limits that were raised by an edit to the state file. */
  raised?: string[];
  denials?: Denial[];
  /** The journal has criteria or a review. */
  hasCriteria?: boolean;
  holdoutFailedAtStart?: boolean;
  /** In a row. */
  holdoutFailures?: number;
}

export function laneOf(run: Run, name: string): Lane {
  return run.lanes[name] ?? NEW_LANE;
}

/** What it is about. The task of a plan may be only the name of its file. */
export function subjectOf({ plan, task }: Run): string {
  return plan?.title || task;
}

/** The branch that it commits on, if it commits. */
export function branchOf({ worktree, plan }: Run): string | undefined {
  return worktree?.branch ?? (plan?.branch || undefined);
}

/** The commit that a checkout's present work stands on. */
export function startCommitOf(run: Run, { story }: Lane): string {
  return story?.head ?? run.merged?.commit ?? baseCommitOf(run) ?? "HEAD";
}

/** The commit that its own begin from, if it commits. */
export function baseCommitOf({ worktree, plan }: Run): string | undefined {
  return plan?.base ?? worktree?.base;
}

/** The branch that its own was cut from. */
export function baseBranchOf({ worktree, planFrom }: Run): string | undefined {
  return worktree ? (worktree.isNew ? worktree.from : undefined) : planFrom;
}

export function firstRun({ type, version, lane, ...started }: EventOf<"started">): Run {
  const counters = {
    elapsed: 0,
    iteration: 0,
    tokens: 0,
    lanes: {},
    notes: [],
    slow: [],
    gates: [],
    baseline: {},
    host: {},
  };
  return { ...started, ...counters, status: "running", reason: "", allowance: started.settings, startedAt: started.at };
}

export function apply(run: Run, event: Event): Run {
  // A note can come from another terminal long after a crash, so it says nothing about time.
  if (event.type === "steered") {
    const lanes = { ...run.lanes, "": { ...laneOf(run, ""), hasNewNote: true } };
    return { ...run, notes: withNote(run, event.note), lanes };
  }
  const now = event.type === "ended" && event.late ? (event.lastActive ?? 0) : Date.parse(event.at);
  const elapsed = Math.max(0, elapsedAt(run, now) - (event.type === "slept" ? event.ms : 0));
  const name = event.lane ?? "";
  const lane = laneOf(run, name);
  const lanes = { ...run.lanes, [name]: laneAfter(run, lane, event) };
  if (name && event.type === "story-passed") delete lanes[name];
  const parts = {
    lanes,
    plan: planAfter(run, event),
    climb: climbAfter(run, event),
    gates: resultsAfter(run, event),
    baseline: baselineAfter(run, event),
    proof: proofAfter(run, event),
    followUps: followUpsAfter(run, event),
    ci: ciAfter(run, event),
  };
  // Cleaning up after a run is no news of it.
  const isCleanUp =
    ["worktree-removed", "branch-released", "landed"].includes(event.type) ||
    (event.type === "taking-back" && !!event.worktree);
  const at = isCleanUp && run.status !== "running" ? run.at : event.at;
  return { ...run, at, elapsed, ...parts, ...runChange({ ...run, lanes }, event) };
}

/** Time spent by `now`, if the run is still going. */
export function elapsedAt(run: Run, now: number): number {
  return run.elapsed + (run.status === "running" ? Math.max(0, now - Date.parse(run.at)) : 0);
}

function runChange(run: Run, event: Event): Partial<Run> {
  switch (event.type) {
    case "resumed":
      return afterResume(run, event);
    case "merged":
      return { merged: event };
    case "comments-not-taken":
      return { commentsNotTaken: event.comments };
    case "slots":
      return { slots: event.slots };
    case "branch-renamed": {
      const { branch } = event;
      return { worktree: run.worktree && { ...run.worktree, branch }, plan: run.plan && { ...run.plan, branch } };
    }
    case "branch-released":
      return { isBranchReleased: true };
    case "landed":
      return { landedIn: event.into };
    case "plan":
      return { planFrom: run.planFrom ?? event.from };
    case "edited":
      return {
        settings: event.settings,
        iteration: event.iteration ?? run.iteration,
        raised: [...(run.raised ?? []), ...(event.raised ?? [])].slice(-NOTES_KEPT),
      };
    case "delivered":
      return { delivered: event, stopPoint: run.stopPoint && { ...run.stopPoint, head: event.head } };
    case "restored": {
      const { tree, head } = event;
      return run.status !== "running" && head ? { stopPoint: { time: Date.parse(event.at), tree, head } } : {};
    }
    case "criteria":
    case "review":
      return { hasCriteria: true };
    case "cancelling":
      return { isCancelling: true };
    case "replied": {
      const where = { iteration: event.iteration, story: laneOf(run, event.lane ?? "").story?.id, lane: event.lane };
      return { assumptions: withAssumptions(run, event, where) };
    }
    case "attempt": {
      const isOfIt = ({ iteration }: Origin) => iteration === event.iteration;
      return event.isUndone
        ? { assumptions: withoutWithdrawals(run.assumptions, isOfIt)?.filter((each) => !isOfIt(each)) }
        : {};
    }
    case "story-skipped":
    case "story-dropped":
      return { assumptions: withoutWithdrawals(run.assumptions, ({ story }) => story === event.id) };
    case "published":
      return { published: event, pullRequest: event.url ?? run.pullRequest };
    case "denied":
      return { denials: withDenial(run.denials ?? [], event.what) };
    case "withheld":
      return { withheld: [...(run.withheld ?? []), ...event.paths] };
    case "worktree-removed":
      return event.kept.length ? { keptFiles: [...(run.keptFiles ?? []), event].slice(-WITHHELD_NAMED) } : {};
    case "rolled-back":
      return afterRollback(run, event);
    case "baseline":
      return { failedAtBaseline: event.red };
    case "baseline-moved":
      return { baselineMovedAt: run.iteration, lanes: mapLanes(run, withoutFeedback) };
    case "checkpoint":
      return { first: run.first ?? event, checkpoint: event };
    case "iteration-started":
      return {
        iteration: Math.max(run.iteration, event.iteration),
        waiting: undefined,
        recheck: run.recheck && "begun",
        isCatchingUp: false,
        isBranchReleased: false,
      };
    case "iteration-ended":
      return { tries: 0, waiting: undefined };
    case "spent": {
      const cost = event.cost === undefined ? run.cost : (run.cost ?? 0) + event.cost;
      return { tokens: run.tokens + event.tokens, cost, spend: withSpend(run.spend ?? [], event) };
    }
    case "escalated": {
      const { iteration, story } = laneOf(run, event.lane ?? "");
      return {
        takeovers: [...(run.takeovers ?? []), { ...event, iteration, story: story?.id }].slice(-TAKEOVERS_KEPT),
      };
    }
    case "waiting":
      return { waiting: event, tries: event.outage ? (run.tries ?? 0) + 1 : 0 };
    case "host": {
      const host = { ...run.host, ...event.memory, cursors: { ...run.host.cursors, ...event.memory.cursors } };
      return { host, waiting: event.memory.turn ? undefined : run.waiting };
    }
    case "gate":
      return {
        ...(event.kind === "holdout" && holdoutChange(run, event)),
        slow: slowChecksAfter(run, event),
        tolerated: event.tolerated ?? run.tolerated,
        flaky: event.flaky ? [...new Set([...(run.flaky ?? []), event.name])].slice(-NOTES_KEPT) : run.flaky,
      };
    case "changes":
      return { changes: event };
    case "ended": {
      const { status, reason, limit, signal, late, lastActive } = event;
      // A run that was stored without it stopped at its last event.
      const stopped = event.left ?? { time: Date.parse(event.late ? run.at : event.at) };
      const stopPoint = run.status === "running" ? stopped : run.stopPoint;
      const delivered = status === "completed" ? undefined : run.delivered;
      const recheck = status === "completed" ? undefined : run.recheck;
      return { status, reason, limit, signal, late, lastActive, waiting: undefined, stopPoint, delivered, recheck };
    }
    default:
      return {};
  }
}

function afterResume(run: Run, event: EventOf<"resumed">): Partial<Run> {
  const { mode, session, owner, hasMod, file, witnessed, settings, allowance, by, followUp, recheck } = event;
  const lanes = mapLanes(run, (lane) => ({
    ...(followUp ? withoutTask(lane) : lane),
    idle: 0,
    namedStateFile: false,
    stopPoint: lane.stopPoint ?? run.stopPoint,
    wasStopped: !!by && by !== "ci",
  }));
  const cleared = {
    reason: "",
    limit: undefined,
    signal: undefined,
    late: undefined,
    lastActive: undefined,
    tries: 0,
    holdoutFailures: 0,
    changes: undefined,
    rolledBack: undefined,
    isCancelling: false,
    published: undefined,
    slots: undefined,
    landedIn: undefined,
  };
  // A check that was red may now pass by tolerance alone, which proves no work.
  const failedAtBaseline =
    run.failedAtBaseline && settings.known_failures && !run.settings.known_failures ? [] : run.failedAtBaseline;
  const driver = { mode, session, owner, hasMod, file, witnessed };
  // Once a loop has ended, the hook no longer hears what is said in its session.
  const host = keepsStateFile(run.status) ? run.host : { ...run.host, heading: undefined, spokenIn: undefined };
  return {
    ...cleared,
    ...driver,
    host,
    failedAtBaseline,
    status: "running",
    resumed: true,
    resumedBy: by,
    settings,
    allowance,
    lanes,
    ...(recheck && { recheck: "due", isCatchingUp: true }),
    ...(followUp && {
      recheck: undefined,
      isCatchingUp: true,
      followUpsGiven: (run.followUpsGiven ?? 0) + 1,
      hasDroppedFollowUps: false,
    }),
    // A follow-up needs evidence of its own, so it has a baseline of its own. A climb only gets a note.
    ...(followUp && (run.climb ? { notes: withNote(run, followUp.text) } : { notes: [], failedAtBaseline: undefined })),
  };
}

function withNote({ notes }: Run, note: string): string[] {
  return [...notes.filter((earlier) => earlier !== note), note].slice(-NOTES_KEPT);
}

function afterRollback(run: Run, event: EventOf<"rolled-back">): Partial<Run> {
  const { at, tree, head, reopened = [] } = event;
  const stopPoint = { time: Date.parse(at), tree, head };
  const lanes = mapLanes(run, (lane) => ({
    ...withoutFeedback(lane),
    reply: undefined,
    open: false,
    stopPoint: undefined,
    // The files are those of the baseline again, so what failed there is news.
    briefed: lane.briefed && event.iteration > 0,
  }));
  const before = standingBefore(run, event);
  const restored = before && { notes: before.notes, hasDroppedFollowUps: true };
  const lane = before &&
    !run.plan && {
      ...before.lane,
      ...(!event.isRoundEnd && { reply: undefined, doubted: undefined, proof: undefined }),
    };
  const main = { ...(lanes[""] ?? NEW_LANE), ...lane, ...(reopened.length > 0 && { story: undefined, attempts: 0 }) };
  const cleared = { changes: undefined, gates: [], recheck: undefined, isBranchReleased: false, landedIn: undefined };
  const undone = { rolledBack: event, rollbacks: withRollback(run, event) };
  const change = { ...cleared, ...restored, ...undone, stopPoint, lanes: { ...lanes, "": main } };
  if (!run.plan) return { ...change, proof: proofThatStands(run, event) };
  if (!reopened.length) return change;
  // The baseline has the tests of stories that are gone, so it is taken again.
  const total = run.plan.total - (event.dropped?.length ?? 0);
  const less = (count: number) => Math.max(0, count - reopened.length);
  const plan = { ...run.plan, total, passed: less(run.plan.passed), landed: less(run.plan.landed) };
  return { ...change, plan, failedAtBaseline: undefined, proof: withoutStories(run.proof, reopened, plan.passed) };
}

/** A task's proof is of finished rounds, so a round that is cut into has none. */
function proofThatStands(run: Run, event: EventOf<"rolled-back">): Proof | undefined {
  if (event.isRoundEnd) return standingBefore(run, event)?.proof;
  return event.iteration < run.iteration ? followUpsAfter(run, event)?.at(-1)?.before.proof : run.proof;
}

function holdoutChange(run: Run, { ok, baseline }: EventOf<"gate">): Partial<Run> {
  if (baseline) return { holdoutFailedAtStart: !ok };
  return { holdoutFailures: ok ? 0 : (run.holdoutFailures ?? 0) + 1 };
}

function mapLanes(run: Run, change: (lane: Lane) => Lane): Record<string, Lane> {
  return Object.fromEntries(Object.entries(run.lanes).map(([name, lane]) => [name, change(lane)]));
}
