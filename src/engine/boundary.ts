import { readIfThere } from "../common/files.ts";
import { clip, plain, unixLines } from "../common/text.ts";
import { withEditedState } from "../gates/edits.ts";
import { runRound } from "../gates/round.ts";
import { type Claim, deniedOutright, isIdle, outcomeOf, readClaim, type Turn } from "../rules/decide.ts";
import type { Ending } from "../rules/events.ts";
import { isEnding } from "../rules/events.ts";
import { feedbackOn } from "../rules/prompt.ts";
import type { Loop } from "../store/loop.ts";
import { changedBetween, takeSnapshot } from "../workspace/checkpoints.ts";
import { sentPath } from "./advance.ts";
import { currentTask } from "./task.ts";

const WORDS = 2000;

/** Closes an iteration: checkpoint, steering, claim and gates. With no ending, `advance` comes next. */
export async function boundary(loop: Loop, turn: Turn): Promise<Ending | undefined> {
  const { lane } = loop;
  const sent = readIfThere(sentPath(loop)) ?? "";
  const words = plain(clip(unixLines(turn.reply).replace(unixLines(sent).trim(), "").trim(), WORDS));
  loop.record({ type: "replied", iteration: lane.iteration, words, error: turn.error });
  const changed = changedBetween(lane.before, await takeSnapshot(loop, lane.iteration));
  const close = (claim: Claim, feedback: string[], excused?: boolean) =>
    loop.record({
      type: "iteration-ended",
      iteration: loop.lane.iteration,
      claimed: claim.done,
      idle: isIdle(lane, turn, changed),
      calls: turn.calls,
      excused,
      feedback: [...(claim.passedOver ? [claim.passedOver] : []), ...feedback],
    });

  const state = await withEditedState(loop, (read) => read);
  if (isEnding(state)) {
    close({ done: false }, lane.last?.feedback ?? []);
    return state;
  }
  const stories = lane.story && loop.settings.prd ? await import("./stories.ts") : undefined;
  const story = await stories?.inspect(loop);
  if (story?.halt) {
    close({ done: false }, story.feedback);
    return story.halt;
  }
  const claim = readClaim(loop.run, loop.lane.iteration, turn, sent, !!story?.flagged);
  const task = () => [currentTask(loop, state.prompt), story?.text].filter(Boolean).join("\n\n");
  const submission = story?.gates.length ? undefined : { task, summary: words };
  const round = await runRound(loop, { purpose: claim.done ? "claim" : "progress", checks: story?.checks, submission });
  const { halt } = round;
  const gates = [...(story?.gates ?? []), ...round.results];
  const outcome = halt ?? outcomeOf(claim, gates);
  const denied = deniedOutright(turn, changed);
  if (!stories || !story || halt) {
    close(claim, feedbackOn(gates, claim.done));
    return outcome ?? denied;
  }

  const landing = outcome?.status === "completed" ? await stories.land(loop, words, round, story.checks) : undefined;
  const passed = !!landing?.gates.every((gate) => gate.ok);
  close(
    claim,
    [...stories.flagFeedback(loop, story, passed), ...feedbackOn([...gates, ...(landing?.gates ?? [])], claim.done)],
    landing?.excused,
  );
  if (denied && !passed) return denied;
  await stories.conclude(loop, passed, outcome?.status === "blocked" ? outcome.reason : undefined);
  return undefined;
}
