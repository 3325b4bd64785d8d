import type { Place, Round, Submission } from "../gates/gate.ts";
import type { Flags, Settings } from "../options/table.ts";
import type { Claim } from "../rules/claims.ts";
import type { Assignment } from "../rules/footer.ts";
import type { Ending, EventOf, GateResult, Mode, NewEvent, Snapshot, Standstill } from "../state/events.ts";
import type { Checkout } from "../store/checkout.ts";

/** What a loop works on: one task, a plan's stories, or a score. The engine calls these in order, and knows no more of it. */
export interface Work {
  /** The task when the user gave none. Without one, they must. */
  defaultTask?: string;
  /** Settings that a new run has unless it is given others. */
  defaults(dir: string, settings: Settings, prompt: string): Settings;
  /** Refuses a start that cannot work, and says what it would be. It changes nothing. */
  preview(place: Place, settings: Settings, mode: Mode, flags: Flags): Promise<Preview>;
  /** At the start and on resume, before the baseline. */
  open?(checkout: Checkout, flags: Flags): Promise<void>;
  /** What the user should hear at the start, once the baseline is taken. */
  warnings?(checkout: Checkout): string[];
  /** Gets the files ready for an iteration, and says how they are; or finds that the work, or a limit, is at its end. */
  next(checkout: Checkout, forbidden: () => Ending | undefined): Promise<Snapshot | Ending>;
  /** Called under the lock, as the prompt is written. */
  assignment(checkout: Checkout): Assignment;
  /** After the agent's turn, before the gates. */
  inspect(checkout: Checkout): Promise<Inspection>;
  /** After the gates. */
  finish(checkout: Checkout, claim: Claim, round: Round, inspection: Inspection): Promise<Verdict>;
  /** Once the iteration is in the journal, if the loop goes on. */
  moveOn?(checkout: Checkout, claim: Claim, verdict: Verdict): Promise<void>;
  /** However an iteration ends, takes back what the agent marked as done and no gate confirmed. */
  withdrawClaims?(checkout: Checkout, stoppedAt: string): void;
  /** Before any ending but a pause: puts the files as they should be left. */
  leave?(checkout: Checkout, standstill?: Standstill): Promise<void>;
  /** For a rollback: what else must be undone with the files. */
  planUndoing?(checkout: Checkout, iteration: number, checkpoint: EventOf<"checkpoint">): Promise<Undoing>;
  /** After a rollback: marks these stories as not done. */
  reopen?(checkout: Checkout, ids: string[]): void;
  /** A change to the work that only a person may accept. */
  loosened?(checkout: Checkout): string | undefined;
}

export interface Preview {
  /** What it is about, if not the prompt. */
  about?: string;
  /** The branch that it names. */
  branch?: string;
  /** Every check of its own. */
  checks: string[];
  notices?: string[];
  /** How it was understood, which `open` says too. */
  account?: string[];
  /** What the journal would begin with, and what the first iteration would be given. */
  firstIteration(): { events: NewEvent[]; assignment?: Assignment };
}

export interface Inspection extends Assignment, Pick<Submission, "partial" | "confirmsOnly"> {
  /** The agent marked its work as done, which is a claim. */
  flagged: boolean;
  results: GateResult[];
  feedback: string[];
  halt?: Ending;
  /** `finish` decides whether the gates run, and gets a round with no results. */
  runsOwnGates?: boolean;
}

export interface Verdict {
  accepted: boolean;
  ending?: Ending;
  /** The round's, and any that came after. */
  results: GateResult[];
  feedback: string[];
  /** The iteration is not one of a story's attempts. */
  freeRetry?: boolean;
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
