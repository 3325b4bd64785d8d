import type { Repo } from "../git/repo.ts";
import type { Settings } from "../options/table.ts";
import type { Ending, GateResult } from "../state/events.ts";
import type { Checkout } from "../store/checkout.ts";
import type { TestCase } from "./junit/test-case.ts";
import type { ReportWatch } from "./junit/watch.ts";

/** Something that must hold before a claim is accepted. Every part is optional. */
export interface Gate {
  /** Refuses settings that cannot work: at the start, on resume and after an edit. `earlier` were in force until now. */
  validate?(place: Place, settings: Settings, earlier: Settings): Promise<void>;
  /** Comes before any gate's `check`. */
  beginRound?(checkout: Checkout, round: Round): void;
  /** Runs in every round. */
  check?(checkout: Checkout, round: Round): AsyncIterable<GateResult>;
  /** Runs only for a claim that has passed everything so far. */
  confirm?(checkout: Checkout, round: Round): AsyncIterable<GateResult>;
  /** Notes what later rounds compare with: at the start, after a story, in a new worktree. */
  baseline?(checkout: Checkout, move: BaselineMove): Promise<void>;
  /** Files that it has written, which are not the agent's work. */
  generated?(dir: string, settings: Settings): string[];
}

export interface Place {
  dir: string;
  repo?: Repo;
}

export interface RoundRequest {
  /**
   * "story" is the baseline of a story's own checks. "progress" follows an iteration with no claim. "merge" checks an
   * accepted claim again, with other stories' work, and "final" checks the last tree of a plan or a climb. "attempt"
   * checks what a climb would keep, and "commit" what a commit hook has changed.
   */
  purpose: "baseline" | "story" | "progress" | "claim" | "merge" | "final" | "attempt" | "commit";
  /** Checks besides --verify. */
  checks?: string[];

  /** Results that were found before the round, and count in it. */
  results?: GateResult[];
  submission?: Submission;
  /** The results that this work already has, so that a costly gate is not asked twice. */
  earlier?: GateResult[];
}

/** What is claimed to be done. */
export interface Submission {
  task(): string;
  /** The agent's closing words. */
  summary: string;
  /** The story's own, or the boxes of the task. */
  criteria?: string[];
  /** The claim is for a plan as a whole, which began from this commit. */
  wholeSince?: string;
  /** The claim is for one story of a plan, not all that the user asked for. */
  partial?: boolean;
  /** The story only confirms other work, so it may rightly change nothing. */
  confirmsOnly?: boolean;
  /** The agent made no claim: passing gates stand for one. */
  implicit?: boolean;
  /** Whether a limit would end the loop if this were refused. */
  isLastChance(): boolean;
}

export interface Round extends RoundRequest {
  /** Every check, --verify included. */
  checks: string[];
  results: GateResult[];
  reports?: ReportWatch;
  /** The tests that failed when the proof ran the new ones on the old code, by their report. */
  failedOnOldCode?: TestCase[];

  /** The loop was stopped while the gates ran. */
  halt?: Ending;
}

export interface BaselineMove {
  /** The round whose results become the baseline. Without one, a worktree takes the main tree's. */
  round?: Round;
  /** Only these files have moved on, and the rest are held to what they were. By default, all have. */
  paths?: string[];
}

/** The round comes before the work. */
export function isBaseline({ purpose }: RoundRequest): boolean {
  return purpose === "baseline" || purpose === "story";
}

/** The round decides whether work is done. */
export function isClaim(round: RoundRequest): boolean {
  return !isBaseline(round) && round.purpose !== "progress" && round.purpose !== "commit";
}
