import { oneLine } from "../common/text.ts";
import type { Round, Submission } from "../gates/gate.ts";
import { runRound } from "../gates/round.ts";
import type { Claim } from "../rules/claims.ts";
import { gatesStandForClaim, readClaim } from "../rules/claims.ts";
import { allPass } from "../rules/endings.ts";
import type { GateResult } from "../state/events.ts";
import type { Checkout } from "../store/checkout.ts";
import { unresolvedConflict } from "./follow-up.ts";
import { composeTask } from "./task-text.ts";
import type { FinishedTurn, Verdict } from "./work.ts";

const LOADERS = {
  markdown: () => import("../plans/markdown/item.ts"),
};

/** What a kind of work adds to the round that follows a turn. */
export interface Terms extends Pick<Submission, "partial" | "confirmsOnly" | "criteria" | "wholeSince"> {
  /** The work's own part of the task. */
  text?: string;
  checks?: string[];
  results?: GateResult[];
  /** The agent marked its work as done, which is a claim. */
  flagged?: boolean;
  /** Work that is judged again was completed with no claim. */
  wasNeverClaimed?: boolean;
}

export interface Judged {
  claim: Claim;
  round: Round;
  /** As far as the gates go. */
  verdict: Verdict;
}

/** Runs the round that a turn calls for: that of the agent's own claim, of one that passing gates stand for, or of none. */
export async function runGates(checkout: Checkout, turn: FinishedTurn, terms: Terms = {}): Promise<Judged> {
  const { text = "", checks, results: found = [], flagged = false, wasNeverClaimed = false, ...about } = terms;
  const results = [...found, ...unresolvedConflict(checkout)];
  const { words, changed, isLastChance } = turn;
  const said = readClaim(checkout.run, checkout.lane.iteration, turn, turn.sent, flagged);
  const submission = {
    task: () => composeTask(turn.task(), text),
    summary: words,
    ...about,
    isLastChance,
  };
  const isImplicit = () =>
    gatesStandForClaim(checkout.run, checkout.lane, turn, said, { changed, isLast: isLastChance() });
  for (let implicit = wasNeverClaimed || isImplicit(); ; implicit = true) {
    const claim: Claim = implicit ? { done: true } : said;
    const purpose = claim.done ? "claim" : "progress";
    const criteria = claim.done
      ? (terms.criteria ?? (await boxesIn(turn.task()))).map((each) => oneLine(each, 500))
      : [];
    if (criteria.length) checkout.record({ type: "criteria", criteria });
    const round = await runRound(checkout, {
      purpose,
      checks,
      results,
      submission: { ...submission, criteria, implicit },
    });
    // The time may have run out while the checks ran.
    if (!claim.done && !round.halt && allPass(round.results) && isImplicit()) continue;
    const feedback = claim.passedOver ? [claim.passedOver] : [];
    const verdict = {
      claimed: said.done,
      results: round.results,
      feedback,
      ending: round.halt,
      isCutShort: !!round.halt,
    };
    return { claim, round, verdict };
  }
}

/** The reader of Markdown is loaded only for a task that may have a box. */
async function boxesIn(task: string): Promise<string[]> {
  if (!/\[.?\]/u.test(task)) return [];
  const { boxWordsIn } = await LOADERS.markdown();
  return boxWordsIn(task);
}
