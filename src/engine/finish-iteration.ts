import { readIfThere } from "../common/files.ts";
import { clip, plain, unixLines } from "../common/text.ts";
import { withEditedState } from "../gates/edits.ts";
import { leaveOutGenerated } from "../gates/load.ts";
import type { Turn } from "../rules/claims.ts";
import { allPass, deniedOutright, isIdle, isLastIteration } from "../rules/endings.ts";
import { feedbackOn, feedbackOnEnded } from "../rules/footer.ts";
import { findNeeds, findWithdrawals } from "../rules/tags.ts";
import { type Ending, isEnding } from "../state/events.ts";
import type { Checkout } from "../store/checkout.ts";
import { currentTask } from "../work/task-text.ts";
import type { Verdict } from "../work/work.ts";
import { changedBetween, takeCheckpoint } from "../workspace/checkpoints/take.ts";
import { followRenamedBranch } from "../workspace/commits/other-branches.ts";
import { sentPath } from "./begin-iteration.ts";
import { loadWork } from "./load.ts";

const WORDS = 2000;
const NEEDS = 10;

/** Closes an iteration: checkpoint, edits and verdict. With no ending, `beginIteration` comes next. */
export async function finishIteration(checkout: Checkout, turn: Turn): Promise<Ending | undefined> {
  const { iteration, before, last } = checkout.lane;
  const sent = readIfThere(sentPath(checkout)) ?? "";
  const words = closingWords(turn.reply, sent);
  const needs = findNeeds(turn.reply, sent).slice(-NEEDS);
  const withdraws = findWithdrawals(turn.reply, sent).slice(-NEEDS);
  checkout.record({
    type: "replied",
    iteration,
    words,
    needs: needs.length ? needs : undefined,
    withdraws: withdraws.length ? withdraws : undefined,
    error: turn.error,
    agent: checkout.settings.escalate ? turn.agent : undefined,
  });
  await followRenamedBranch(checkout);
  await leaveOutGenerated(checkout);
  const changed = changedBetween(before, await takeCheckpoint(checkout, iteration));
  const idle = isIdle(checkout.lane, turn, changed);
  const close = (feedback: string[], verdict?: Verdict) =>
    checkout.record({
      type: "iteration-ended",
      iteration: checkout.lane.iteration,
      claimed: !!verdict?.claimed,
      green: verdict && !verdict.isCutShort ? allPass(verdict.results) : undefined,
      idle,
      calls: turn.calls,
      excused: verdict?.freeRetry,
      feedback,
    });

  const state = await withEditedState(checkout, (read) => read);
  if (isEnding(state)) {
    close(last?.feedback ?? []);
    return state;
  }
  const task = () => currentTask(checkout, state.prompt);
  const isLastChance = () => isLastIteration(checkout.run, checkout.name, idle, Date.now());
  const work = await loadWork(checkout.settings);
  const verdict = await work.finish(checkout, { ...turn, sent, words, changed, task, isLastChance });
  close([...feedbackOnEnded(turn), ...verdict.feedback, ...feedbackOn(verdict.results, !!verdict.claimed)], verdict);
  const ending = verdict.ending ?? (verdict.accepted ? undefined : deniedOutright(turn, changed));
  if (!ending) await verdict.afterwards?.();
  return ending;
}

/** The reply, less any echo of the prompt. */
function closingWords(reply: string, sent: string): string {
  const own = unixLines(reply).replace(unixLines(sent).trim(), "");
  return plain(clip(own.trim(), WORDS));
}
