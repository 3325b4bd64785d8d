import type { Place } from "../gates/gate.ts";
import type { Flags, Settings } from "../options/table.ts";
import type { Turn } from "../rules/claims.ts";
import type { Assignment } from "../rules/footer.ts";
import type { Ending, EventOf, GateResult, Mode, NewEvent, Snapshot, StopPoint } from "../state/events.ts";
import type { Checkout } from "../store/checkout.ts";
import type { Notice } from "../store/told.ts";

/** What a loop works on: one task, a plan's stories, or a score. The engine calls these in order, and knows no more of it. */
export interface Work {
  /** Refuses a start that cannot work, and says what it would be. It changes nothing. */
  preview(start: Start): Promise<Preview>;
  /** At the start and on resume. It calls `takeBaseline` once the files are as the work begins from them. */
  open(checkout: Checkout, takeBaseline: () => Promise<void>, flags: Flags): Promise<void>;
  /** Gets the files ready for an iteration; or finds that the work, or a limit, is at its end. */
  next(checkout: Checkout, forbidden: () => Ending | undefined): Promise<NextIteration | Ending>;
  /** Judges the agent's turn, and keeps or lands what passes. */
  finish(checkout: Checkout, turn: FinishedTurn): Promise<Verdict>;
  /** When the run stops, for good or for now: puts back what no gate has confirmed. */
  stop?(checkout: Checkout, stopping: Stopping): Promise<Stopped>;
  /** For work that a rollback must undo besides the files. */
  undo?: Undo;
}

export interface Start extends Place {
  prompt: string;
  settings: Settings;
  mode: Mode;
  flags: Flags;
}

export interface Preview {
  /** What the work is about, in place of the prompt. */
  about?: string;
  /** Settings that it has found for itself. */
  found?: Settings;
  /** Present if it commits even with no worktree. With no name, that is on the current branch. */
  branch?: { name?: string };
  /** Every check of its own. */
  checks: string[];
  notices?: Notice[];
  /** How it was understood, which `open` says too. */
  account?: string[];
  /** What the journal would begin with, and what the first iteration would be given. */
  firstIteration(): { events: NewEvent[]; assignment?: Assignment };
}

export interface NextIteration {
  files: Snapshot;
  /** Called under the lock, as the prompt is written. `hasUsersPrompt` tells whether the user's words will stand above it. */
  assignment?(hasUsersPrompt: boolean): Assignment;
}

export interface FinishedTurn extends Turn {
  /** The prompt that it answers, and its closing words. */
  sent: string;
  words: string;
  /** Whether a file changed; undefined when we cannot tell. */
  changed?: boolean;
  task(): string;
  /** Whether a limit would end the loop if this were refused. */
  isLastChance(): boolean;
}

export interface Verdict {
  claimed?: boolean;
  accepted?: boolean;
  results: GateResult[];
  /** For the next prompt, besides the results. */
  feedback: string[];
  ending?: Ending;
  /** The run was stopped before every gate had its say. */
  isCutShort?: boolean;
  /** The iteration is not one of a story's attempts. */
  freeRetry?: boolean;
  /** Once the iteration is in the journal, if the loop goes on. */
  afterwards?(): Promise<void>;
}

export interface Stopping {
  /** The stop is no pause. */
  isFinal: boolean;
  /** When it last worked, and how it left the files if that was some time ago. */
  stoppedAt: string;
  stopPoint?: StopPoint;
}

export interface Stopped {
  /** A change to the work that only a person may accept. */
  loosened?: string;
  /** The user has taken the checkout elsewhere, so only the branch has the work. */
  isAway?: boolean;
}

interface Undo {
  plan(checkout: Checkout, iteration: number, checkpoint: EventOf<"checkpoint">): Promise<Undoing>;
  /** Once the files and the branch are back. */
  reopen(checkout: Checkout, ids: string[]): void;
}

export interface Undoing {
  /** The files to go back to. */
  tree: string;
  /** Commits that it takes off the branch, and stories that it opens again. */
  commits: string[];
  reopened: string[];
  /** Makes the branch's new tip, and keeps the old one on a branch if it will move. It moves nothing yet. */
  prepare(): Promise<{ head: string; kept?: string }>;
}
