import type { HeadMove } from "../git/move-head.ts";
import type { GitPath } from "../git/paths.ts";
import type { Settings } from "../options/table.ts";
import type { Owner } from "../process/owner.ts";
import type { CiVerdict } from "./ci.ts";
import type { Words } from "./follow-up.ts";
import type { Doubt, Proof } from "./proof.ts";
import type { Review } from "./review.ts";
import type { BestFiles, Climb, ScoreTerms } from "./score.ts";

/** Raised when an event changes its meaning; new events and fields need no new version. */
export const JOURNAL_VERSION = 1;

export const EXIT_CODES = {
  completed: 0,
  "max-iterations": 1,
  blocked: 3,
  stalled: 4,
  budget: 5,
  failed: 6,
  paused: 7,
  cancelled: 8,
} as const;

export type Status = "running" | keyof typeof EXIT_CODES;
export type Mode = "session" | "runner";
export type Limit = "max_iterations" | "max_time" | "max_tokens" | "max_cost";

export function keepsStateFile(status: Status): boolean {
  return ["running", "blocked", "stalled", "failed", "paused"].includes(status);
}

export interface Ending {
  status: Exclude<Status, "running">;
  reason: string;
  limit?: Limit;
  /** The signal that interrupted it. */
  signal?: string;
  /** The loop stopped some time ago, so its time is counted only up to `lastActive`. */
  late?: boolean;
  /** For a late ending: when it was last at work. Without it, that is at the last event. */
  lastActive?: number;
}

export const BY_ESC = "you interrupted it";

/** It stopped without anyone asking it to: it was killed, or lost its terminal or its session. */
export function isInterrupted({ status, reason, late, signal }: Omit<Ending, "status"> & { status: Status }): boolean {
  return status === "paused" && reason !== BY_ESC && (signal ? signal !== "SIGINT" : !!late);
}

/** A run's own checkout, under --worktree. */
export interface OwnWorktree {
  /** A folder of ours, and the top of the work tree within it. */
  folder: string;
  top: string;
  branch: string;
  /** The commit that it begins from, and the branch that the user was on. */
  base: string;
  from?: string;
  isNew: boolean;
}

/** How a run left the files when it stopped. */
export interface StopPoint {
  /** The run's last sign of life. Where there is no tree, what is newer than this is not its work. */
  time: number;
  tree?: string;
  head?: string;
}

/** Something that is being taken away. It is journalled before it is done, so that a crash cannot leave it half done. */
export interface Takeback {
  /** The trees before and after, and the one whose file modes hold. */
  files?: { from: string; to: string; modesOf: string };
  head?: HeadMove;
  /** A story's worktree, or with no name the run's own. The files in `keep` are moved to the run's folder first. */
  worktree?: { name: string; keep: GitPath[] };
  /** What the journal says once it is done. */
  result: NewEvent;
}

export const WITHHELD_NAMED = 20;

export function isEnding(step: object): step is Ending {
  return "status" in step;
}

/** Cuts work short from wherever it is noticed that the loop must end. */
export class Halt extends Error {
  constructor(readonly ending: Ending) {
    super(ending.reason);
  }
}

export interface GateResult {
  /** Each gate names its own. A story also has "plan", "merge" and "commit". */
  kind: string;
  name: string;
  ok: boolean;
  summary: string;
  /** For the agent: bounded, and with what to do. */
  detail?: string;
  /** The detail is a command's output, not our own words. */
  verbatim?: boolean;
  /** The gate only asks the agent something, which costs no attempt. */
  question?: boolean;
  /** A check that failed once on this tree, and then passed. */
  flaky?: boolean;
  /** The first few tests that failed at the baseline, and may go on failing. */
  tolerated?: string[];
  /** How many tests fail and are not tolerated, and a digest of their names. */
  failing?: { count: number; digest: string };
  log?: string;
  ms?: number;
}

/** The work tree at one moment. */
export interface Snapshot {
  /** Equal fingerprints mean that nothing changed; absent when we cannot tell. */
  fingerprint?: string;
  tree?: string;
}

/** A snapshot as the journal stores it. */
interface StoredSnapshot {
  mark?: string;
  tree?: string;
}

export interface Driver {
  mode: Mode;
  session: string;
  owner?: Owner;
  /** The session has Ralph's mod, which tells the cost and can rewind. */
  hasMod?: boolean;
}

/** What the hook remembers about its Claude Code session. */
export interface HostMemory {
  turn?: string;
  transcript?: string;
  /** Blocks of the stop since the last tool call. */
  blocks?: number;
  /** The run ended where the hook could show nothing. */
  untold?: boolean;
  /** The iteration that began each background task; -1 once it has been waited for. */
  shells?: Record<string, number>;
  /** Those tasks in words. */
  jobs?: string;
  /** How long an iteration has waited for tasks that still run. */
  waited?: { iteration: number; ms: number };
  /** How often in a row the agent has been told to come back to the loop's folder. */
  callsBack?: number;
  /** The session in which the user has typed a message since the task was given. */
  spokenIn?: string;
  /** What the session had cost when that was last counted. */
  usd?: number;
  /** The iteration's prompt is to come by the mod, and has not reached the agent. The mod may take it once it is "ready". */
  due?: "held" | "ready" | false;
  /** How the last such prompt began, which is where the next rewind goes. */
  heading?: string;
  /** By the name of each transcript, the subagents' too. */
  cursors?: Record<string, Cursor>;
}

/** How far a transcript has been read, and the last message counted, which may go on past that. */
export interface Cursor {
  offset: number;
  message?: string;
  tokens?: number;
}

export interface StoryRef {
  id: string;
  title: string;
}

/** Files that a merge could not join. They are committed as the other side has them, and the agent gets the markers. */
export interface Conflict {
  /** The branch that was merged in. */
  from: string;
  /** The run's commit before the merge, and a tree with the markers. */
  ours: string;
  tree: string;
  files: GitPath[];
  /** In words, the first few that can have no markers. */
  unmarked: string[];
}

/** The GitHub issue that is a run's task. */
export interface IssueRef {
  url: string;
  number: number;
}

/** Who goes on with a run: "edit" is an edit to its state file, and "ci" the run itself, under --ci. */
export type Resumer = "person" | "agent" | "edit" | "ci";

export interface Changes {
  files: number;
  insertions: number;
  deletions: number;
  tests: string[];
  /** What installs the dependencies, where they have changed. */
  install?: string[];
  /** Other branches that were committed on in the run's checkout. */
  elsewhere?: string[];
}

interface Begun extends Driver {
  /** The state file's name, in .claude. */
  file: string;
  /** The file has a marker beside it, which tells a clean-up from its deletion by name. */
  witnessed?: boolean;
  settings: Settings;
}

export type NewEvent =
  | ({
      type: "started";
      version: number;
      id: string;
      dir: string;
      top?: string;
      worktree?: OwnWorktree;
      git: boolean;
      task: string;
      issue?: IssueRef;
      makesPlan?: boolean;
    } & Begun)
  | ({
      type: "resumed";
      allowance: Settings;
      by?: Resumer;
      /** What opens a completed run again: more to do, or a reason to judge its work once more. */
      followUp?: Words & { id: string };
      recheck?: boolean;
    } & Begun)
  | {
      type: "merged";
      from: string;
      commit: string;
      /** The two commits between which the other side made its changes. */
      brought: { from: string; to: string };
      conflict?: Conflict;
      /** The base had the run's work already. */
      hadLanded?: boolean;
    }
  | ({ type: "ci" } & CiVerdict)
  | { type: "comments-not-taken"; comments: string[] }
  | { type: "slots"; slots: number[] }
  | { type: "branch-renamed"; branch: string }
  | { type: "branch-released" }
  | { type: "landed"; into: string }
  | { type: "edited"; changes: string[]; settings: Settings; iteration?: number; raised?: string[] }
  | { type: "steered"; note: string; taken?: string[] }
  | { type: "notice"; text: string }
  | { type: "baseline"; red: string[]; tree?: string }
  | { type: "baseline-moved" }
  | { type: "checkpoint"; iteration: number; tree: string; head?: string; from?: string; skipped: string[] }
  | {
      type: "iteration-started";
      iteration: number;
      cap: number;
      story?: string;
      agent?: string;
      before: StoredSnapshot;
    }
  | { type: "spent"; tokens: number; cost?: number; reviewer?: boolean; agent?: string }
  | { type: "escalated"; level: number; from: string; to: string; reason: string }
  | { type: "denied"; what: string }
  | { type: "waiting"; reason: string; until?: number; outage?: boolean }
  | { type: "host"; memory: HostMemory }
  | ({ type: "gate"; baseline?: boolean } & GateResult)
  | { type: "trial"; stage: string; check: string; ok: boolean; ms: number; narrow?: boolean }
  | { type: "asked"; doubts: Doubt[] }
  | ({ type: "proof" } & Proof)
  | { type: "criteria"; criteria: string[] }
  | ({ type: "review"; story?: string } & Review)
  | {
      type: "replied";
      iteration: number;
      words: string;
      /** What the agent marked for a person, anywhere in its reply. */
      needs?: string[];
      /** The numbers of earlier ones that no longer hold. */
      withdraws?: number[];
      error?: string;
      agent?: string;
    }
  | {
      type: "iteration-ended";
      iteration: number;
      claimed: boolean;
      /** Every gate that ran passed. */
      green?: boolean;
      idle: boolean;
      calls?: string[];
      /** A free retry: it is not one of the story's attempts. */
      excused?: boolean;
      feedback: string[];
    }
  | {
      type: "plan";
      branch: string;
      /** Its project and description. */
      title?: string;
      /** The branch that it was cut from. */
      from?: string;
      base: string;
      stories: (StoryRef & { passes: boolean })[];
      fresh: boolean;
      leftOut?: string[];
      manualSteps?: string[];
      unsure?: string;
      /** Stories that had passed, and that the file has open again. */
      reopened?: string[];
    }
  | ({
      type: "story-started";
      head: string;
      tree: string;
      progress: number;
      worktree?: string;
      feedback?: string[];
    } & StoryRef)
  | ({ type: "story-passed"; commit: string; ungraded?: boolean } & StoryRef)
  | ({
      type: "story-skipped";
      branch: string;
      reason: string;
      /** The tree that was left, which the branch's differs from by the story's work. */
      left?: string;
      /** What was taken out of the shared checkout: the first few of each. */
      files?: string[];
      commits?: string[];
    } & StoryRef)
  | ({ type: "story-dropped" } & StoryRef)
  | ({ type: "changes" } & Changes)
  | {
      /** All the work in a run's own worktree is on its branch. */
      type: "delivered";
      head: string;
      /** That commit is ours, and marks the work as unfinished. */
      unfinished: boolean;
      /** The user's uncommitted files that a merge would overwrite. Absent if there is nothing to merge. */
      inTheWay?: string[];
    }
  | {
      type: "published";
      url?: string;
      draft?: boolean;
      problem?: string;
      /** There was nothing to push, so trying again is of no use. */
      isEmpty?: boolean;
      /** The first few commits from before the run that went with it. */
      carried?: string[];
    }
  | ({
      /** The best files were measured: at the start, or since they or the gates have changed. */
      type: "measured";
      command: string;
      score: number;
      summit: BestFiles;
      under: string;
      isNoisy: boolean;
      /** Tracked files that measuring writes. */
      rewrites?: GitPath[];
    } & ScoreTerms)
  | {
      type: "attempt";
      iteration: number;
      score?: number;
      unit: string;
      why: string;
      /** The first line of the agent's closing words. */
      words: string;
      /** Present if it is kept. */
      summit?: BestFiles;
      isUndone?: boolean;
      isGain?: boolean;
      isNoisy?: boolean;
    }
  | { type: "score-failed"; output: string }
  | { type: "summit-moved"; summit: BestFiles; owed?: Climb["pendingRestore"]; commits: string[] }
  | { type: "not-undone"; files: string[] }
  | { type: "restoring"; tree: string; isUndo?: boolean }
  | {
      type: "restored";
      tree: string;
      /** After an undo: the branch's tip, the first few files and commits that went, and where those commits are kept. */
      head?: string;
      files?: string[];
      commits?: string[];
      saved?: string;
    }
  | ({ type: "taking-back"; by: Owner } & Takeback)
  | { type: "takeback-abandoned" }
  | { type: "files-changed" }
  | {
      /** A worktree is gone. `kept` are the first few files that were in no commit, and `folder` is where they are now. */
      type: "worktree-removed";
      name: string;
      kept: string[];
      folder: string;
    }
  | { type: "slept"; ms: number }
  | { type: "withheld"; paths: string[] }
  | { type: "state-file-named" }
  | { type: "worktree-lost" }
  | { type: "cancelling" }
  | {
      /** What was changed while the run was stopped, or `whileMeasuring` in a climb. */
      type: "user-changes";
      whileMeasuring?: boolean;
      /** Some of it came with a merge of ours. */
      afterMerge?: boolean;
      /** The files then, and now. */
      from: string;
      to: string;
      files: string[];
      /** The lane's baseline, and its story's beginning, with those changes in them. */
      base?: string;
      story?: { head: string; tree: string; own: string[] };
      /** The identities of the user's commits. */
      commits: string[];
    }
  | {
      type: "rolled-back";
      iteration: number;
      saved: string;
      /** A rollback to this iteration brings the work back. */
      wayBack?: number;
      /** How the run now stands. */
      tree?: string;
      head?: string;
      /** Stories that had passed, and are open again. */
      reopened?: string[];
      /** Follow-ups that are gone, words and all. With `isRoundEnd`, what is left was completed. */
      dropped?: string[];
      isRoundEnd?: boolean;
    }
  | ({ type: "ended"; left?: StopPoint; doubts?: number } & Ending);

/** A line of the journal. `lane` is set on events of a story that runs in a worktree, and `endsTakeback` on the result of one. */
export type Event = NewEvent & { at: string; lane?: string; endsTakeback?: boolean };
export type EventOf<T extends Event["type"]> = Extract<Event, { type: T }>;
