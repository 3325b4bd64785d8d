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
import type { Loop } from "../store/loop.ts";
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
export async function boundary(loop: Loop, turn: Turn): Promise<Ending | undefined> {
  const { iteration, before, last } = loop.lane;
  const sent = readIfThere(sentPath(loop)) ?? "";
  const words = closingWords(turn.reply, sent);
  loop.record({ type: "replied", iteration, words, error: turn.error });
  await leaveOutGenerated(loop);
  const changed = changedBetween(before, await takeCheckpoint(loop, iteration));
  const close = (closing: Closing) => closeIteration(loop, turn, changed, closing);

  const state = await withEditedState(loop, (read) => read);
  if (isEnding(state)) {
    close({ feedback: last?.feedback ?? [] });
    return state;
  }

  const work = await loadWork(loop.settings);
  const inspection = await work.inspect(loop);
  if (inspection.halt) {
    close({ feedback: inspection.feedback });
    return inspection.halt;
  }

  const isLastChance = () => isLastIteration(loop.run, loop.laneName, isIdle(loop.lane, turn, changed), Date.now());
  const task = () => composeTask(currentTask(loop, state.prompt), inspection.text ?? "");
  const { partial, confirmsOnly } = inspection;
  const said = readClaim(loop.run, loop.lane.iteration, turn, sent, inspection.flagged);
  const submission = { task, summary: words, partial, confirmsOnly, isLastChance };
  const { claim, round } = await judge(loop, { turn, changed, said }, inspection, submission);
  if (round.halt) {
    close({ claimed: said.done, feedback: feedbackOn(round.results, said.done) });
    return round.halt;
  }

  const verdict = await work.finish(loop, claim, round, inspection);
  const remarks = [claim.passedOver ?? [], feedbackOnEnded(turn), inspection.feedback, verdict.feedback].flat();
  const feedback = [...remarks, ...feedbackOn(verdict.results, said.done)];
  close({ claimed: said.done, green: allPass(verdict.results), feedback, freeRetry: verdict.freeRetry });
  const ending = verdict.ending ?? (verdict.accepted ? undefined : deniedOutright(turn, changed));
  if (!ending) await work.moveOn?.(loop, claim, verdict);
  return ending;
}

/** Runs the round that the claim calls for, be it the agent's own or one that passing gates stand for. */
async function judge(
  loop: Loop,
  { turn, changed, said }: { turn: Turn; changed?: boolean; said: Claim },
  { checks, results, runsOwnGates }: Inspection,
  submission: Submission,
): Promise<{ claim: Claim; round: Round }> {
  if (runsOwnGates) return { claim: said, round: { purpose: "progress", checks, results, submission } };
  const isImplicit = () =>
    gatesStandForClaim(loop.run, loop.lane, turn, said, { changed, isLast: submission.isLastChance() });
  for (let implicit = isImplicit(); ; implicit = true) {
    const claim = implicit ? { done: true } : said;
    const purpose = claim.done ? "claim" : "progress";
    const round = await runRound(loop, { purpose, checks, results, submission: { ...submission, implicit } });
    // The time may have run out while the checks ran.
    if (claim.done || round.halt || !allPass(round.results) || !isImplicit()) return { claim, round };
  }
}

/** The reply, less any echo of the prompt. */
function closingWords(reply: string, sent: string): string {
  const own = unixLines(reply).replace(unixLines(sent).trim(), "");
  return plain(clip(own.trim(), WORDS));
}

function closeIteration(loop: Loop, turn: Turn, changed: boolean | undefined, closing: Closing): void {
  loop.record({
    type: "iteration-ended",
    iteration: loop.lane.iteration,
    claimed: !!closing.claimed,
    green: closing.green,
    idle: isIdle(loop.lane, turn, changed),
    calls: turn.calls,
    excused: closing.freeRetry,
    feedback: closing.feedback,
  });
}
