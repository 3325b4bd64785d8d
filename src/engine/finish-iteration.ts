import { readIfThere } from "../common/files.ts";
import { clip, plain, unixLines } from "../common/text.ts";
import { withEditedState } from "../gates/edits.ts";
import type { Round, Submission } from "../gates/gate.ts";
import { leaveOutGenerated } from "../gates/load.ts";
import { runRound } from "../gates/round.ts";
import { type Claim, gatesStandForClaim, readClaim, type Turn } from "../rules/claims.ts";
import { allPass, deniedOutright, isIdle, isLastIteration } from "../rules/endings.ts";
import { feedbackOn, feedbackOnEnded } from "../rules/footer.ts";
import { type Ending, isEnding } from "../state/events.ts";
import type { Checkout } from "../store/checkout.ts";
import { composeTask, currentTask } from "../work/task-text.ts";
import type { Inspection } from "../work/work.ts";
import { changedBetween, takeCheckpoint } from "../workspace/checkpoints/take.ts";
import { sentPath } from "./begin-iteration.ts";
import { loadWork } from "./load.ts";

const WORDS = 2000;

/** What the journal says of how an iteration went. */
interface Closing {
  claimed?: boolean;
  green?: boolean;
  feedback: string[];
  freeRetry?: boolean;
}

/** Closes an iteration: checkpoint, edits, claim, gates and verdict. With no ending, `advance` comes next. */
export async function boundary(checkout: Checkout, turn: Turn): Promise<Ending | undefined> {
  const { iteration, before, last } = checkout.lane;
  const sent = readIfThere(sentPath(checkout)) ?? "";
  const words = closingWords(turn.reply, sent);
  checkout.record({ type: "replied", iteration, words, error: turn.error });
  await leaveOutGenerated(checkout);
  const changed = changedBetween(before, await takeCheckpoint(checkout, iteration));
  const close = (closing: Closing) => closeIteration(checkout, turn, changed, closing);

  const state = await withEditedState(checkout, (read) => read);
  if (isEnding(state)) {
    close({ feedback: last?.feedback ?? [] });
    return state;
  }

  const work = await loadWork(checkout.settings);
  const inspection = await work.inspect(checkout);
  if (inspection.halt) {
    close({ feedback: inspection.feedback });
    return inspection.halt;
  }

  const isLastChance = () =>
    isLastIteration(checkout.run, checkout.name, isIdle(checkout.lane, turn, changed), Date.now());
  const task = () => composeTask(currentTask(checkout, state.prompt), inspection.text ?? "");
  const { partial, confirmsOnly } = inspection;
  const said = readClaim(checkout.run, checkout.lane.iteration, turn, sent, inspection.flagged);
  const submission = { task, summary: words, partial, confirmsOnly, isLastChance };
  const { claim, round } = await judge(checkout, { turn, changed, said }, inspection, submission);
  if (round.halt) {
    close({ claimed: said.done, feedback: feedbackOn(round.results, said.done) });
    return round.halt;
  }

  const verdict = await work.finish(checkout, claim, round, inspection);
  const remarks = [claim.passedOver ?? [], feedbackOnEnded(turn), inspection.feedback, verdict.feedback].flat();
  const feedback = [...remarks, ...feedbackOn(verdict.results, said.done)];
  close({ claimed: said.done, green: allPass(verdict.results), feedback, freeRetry: verdict.freeRetry });
  const ending = verdict.ending ?? (verdict.accepted ? undefined : deniedOutright(turn, changed));
  if (!ending) await work.moveOn?.(checkout, claim, verdict);
  return ending;
}

/** Runs the round that the claim calls for, be it the agent's own or one that passing gates stand for. */
async function judge(
  checkout: Checkout,
  { turn, changed, said }: { turn: Turn; changed?: boolean; said: Claim },
  { checks, results, runsOwnGates }: Inspection,
  submission: Submission,
): Promise<{ claim: Claim; round: Round }> {
  if (runsOwnGates) return { claim: said, round: { purpose: "progress", checks, results, submission } };
  const isImplicit = () =>
    gatesStandForClaim(checkout.run, checkout.lane, turn, said, { changed, isLast: submission.isLastChance() });
  for (let implicit = isImplicit(); ; implicit = true) {
    const claim = implicit ? { done: true } : said;
    const purpose = claim.done ? "claim" : "progress";
    const round = await runRound(checkout, { purpose, checks, results, submission: { ...submission, implicit } });
    // The time may have run out while the checks ran.
    if (claim.done || round.halt || !allPass(round.results) || !isImplicit()) return { claim, round };
  }
}

/** The reply, less any echo of the prompt. */
function closingWords(reply: string, sent: string): string {
  const own = unixLines(reply).replace(unixLines(sent).trim(), "");
  return plain(clip(own.trim(), WORDS));
}

function closeIteration(checkout: Checkout, turn: Turn, changed: boolean | undefined, closing: Closing): void {
  checkout.record({
    type: "iteration-ended",
    iteration: checkout.lane.iteration,
    claimed: !!closing.claimed,
    green: closing.green,
    idle: isIdle(checkout.lane, turn, changed),
    calls: turn.calls,
    excused: closing.freeRetry,
    feedback: closing.feedback,
  });
}
