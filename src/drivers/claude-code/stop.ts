import { existsSync } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
import { readIfThere } from "../../common/files.ts";
import { clip } from "../../common/text.ts";
import type { Instructions } from "../../engine/begin-iteration.ts";
import { beginIteration, sentPath } from "../../engine/begin-iteration.ts";
import { recordMissedEnding, stopWork } from "../../engine/end.ts";
import { finishIteration } from "../../engine/finish-iteration.ts";
import { supervise } from "../../engine/supervise.ts";
import { withEditedState } from "../../gates/edits.ts";
import { left } from "../../rules/budget.ts";
import { beginsFresh } from "../../rules/drivers.ts";
import { type Ending, keepsStateFile } from "../../state/events.ts";
import { withoutPromises } from "../../state/reply.ts";
import type { Loop } from "../../store/loop.ts";
import { CANCELLED } from "../../store/runs.ts";
import { ownState } from "../../store/state-file.ts";
import { joinLines } from "../../views/line.ts";
import { summary } from "../../views/summary.ts";
import { awaitedTasks, namesOf, pendingTasks, runningTasks, waitForTasks } from "./background.ts";
import { callBack, otherWorktree } from "./folder.ts";
import { type Answer, BELL, CONTEXT_LIMIT, type Payload, REASON_LIMIT } from "./protocol.ts";
import {
  type Call,
  driverOf,
  ESCAPED,
  endingMessage,
  followTranscript,
  hasQueued,
  narrate,
  recordUsage,
  sessionLoop,
  within,
} from "./session.ts";
import { isTaskNotification, lastReply, type Reading, readSession } from "./transcript.ts";

/** An ordinary stop does not pay for these. */
const LOADERS = {
  adopt: () => import("./adopt.ts"),
  prepareRun: () => import("../../engine/prepare-run.ts"),
  resume: () => import("../../engine/resume.ts"),
};

/** A mod fails silently, and the limit would then hold no more. */
const NO_COST: Ending = {
  status: "paused",
  reason:
    "--max-cost cannot hold, since Claude Code told no cost for this iteration. Resume with --max-cost 0 and another limit",
};

/** The host writes its transcript about ten times a second. */
const LAG_MS = 300;

/** The agent has stopped: end the loop, or give it the prompt again. */
export async function onStop(call: Call): Promise<Answer> {
  const { payload } = call;
  const own = sessionLoop(call);
  const { loop, message } = own ? { loop: own, message: undefined } : await (await LOADERS.adopt()).adoptAtStop(call);
  if (!loop) return message ? { systemMessage: message } : {};
  const told = narrate(loop);
  if (message) told.push(message);

  if (!existsSync(loop.home)) {
    await recordMissedEnding(loop);
    return { systemMessage: endingMessage(loop), terminalSequence: BELL };
  }
  const idle = loop.run.status !== "running";
  if (idle) {
    const found = keepsStateFile(loop.run.status) ? ownState(loop) : undefined;
    if (found?.problem) return { systemMessage: `Ralph is paused: ${found.problem}` };
    if (found?.state?.fields.active === false) return {};
    if (!found) {
      // The agent has gone on to the end of its turn since the loop was cancelled.
      await stopWork(loop, { isFinal: payload.prompt_id === loop.run.host.turn });
      await recordMissedEnding(loop);
      return { systemMessage: endingMessage(loop, told) };
    }
    // The file says active again. An agent can write that too, so it accepts no loosened gate.
    await (await LOADERS.resume()).resume(loop, driverOf(payload), {}, { by: "edit" });
    followTranscript(loop, payload);
  }

  let [wantsStatus, isUserWaiting] = [false, false];
  const answerQueued = (reading: Reading) => {
    wantsStatus ||= hasQueued(reading, "ralph-status");
    // A message waits for a tool call, and a command for the turn's end. With a mod, the transcript hides which command.
    isUserWaiting ||= reading.queue.some((typed) => !isTaskNotification(typed));
  };
  const work = await supervise(loop, async () => {
    if (idle || !loop.run.failedAtBaseline) await (await LOADERS.prepareRun()).prepareRun(loop);
    return loop.main.lane.iteration ? closeTurn(loop, payload, answerQueued) : beginIteration(loop.main);
  });
  if (wantsStatus && loop.run.status === "running") told.push(joinLines(summary(loop, "session")));
  // The turn ends, so the host takes what was typed, and the mod sends the prompt afterwards.
  const isForMod = (isUserWaiting && loop.run.hasMod) || (beginsFresh(loop.run) && !work?.isSameIteration);
  if (work && isForMod) loop.record({ type: "host", memory: { due: "ready" } });
  else if (work) return reinject(loop, work, told.join("\n"));
  if (loop.run.status === "running") return { systemMessage: told.join("\n") };
  return { systemMessage: endingMessage(loop, told), terminalSequence: BELL };
}

async function closeTurn(
  loop: Loop,
  payload: Payload,
  answerQueued: (reading: Reading) => void,
): Promise<Instructions | Ending | undefined> {
  const reading = await readTurn(loop, payload);
  if (reading.namedStateFile) loop.record({ type: "state-file-named" });
  answerQueued(reading);
  const cancelled = hasQueued(reading, "cancel-ralph");
  const hasTime = left(loop.run, "max_time", Date.now()) > 0;
  // The iteration's prompt is still to come, so this turn was the command's own or a typed message's.
  if (loop.run.host.due) {
    recordUsage(loop, reading, { due: false });
    // The user's next words may refer to this answer, which a rewind takes away.
    const answer =
      beginsFresh(loop.run) &&
      reading.lastSpoken &&
      !/^Ready\W*$/.test(reading.reply.trim()) &&
      withoutPromises(reading.reply);
    if (answer) loop.record({ type: "steered", note: `(To that, the agent said: ${clip(answer, 1500)})` });
    return cancelled
      ? CANCELLED
      : withEditedState(loop.main, () => ({ prompt: readIfThere(sentPath(loop.main)) ?? "" }));
  }
  if (runningTasks(payload).some(({ type }) => type === "subagent") && !cancelled && hasTime) {
    // The host wakes the session when it is done. The cursors stay, so the iteration is read whole then.
    return withEditedState(
      loop.main,
      () => void loop.record({ type: "waiting", reason: "a background subagent is at work" }),
    );
  }
  const toolless = payload.stop_hook_active && reading.calls?.length === 0;
  const blocks = toolless ? (loop.run.host.blocks ?? 0) : 0;
  const away = otherWorktree(loop.home, payload);
  const shells = pendingTasks(loop, payload, reading);
  const cost = recordUsage(loop, reading, {
    turn: payload.prompt_id,
    blocks: blocks + 1,
    shells,
    jobs: namesOf(runningTasks(payload).filter(({ id = "" }) => id in shells)),
    ...(!away && loop.run.host.callsBack && { callsBack: 0 }),
  });
  if (cancelled) return CANCELLED;
  if (reading.interrupted) return { ...ESCAPED, lastActive: reading.lastActive };
  const veto = hostVeto(blocks) ?? (loop.settings.max_cost && !cost ? NO_COST : undefined);
  if (away) return veto ?? callBack(loop, away);
  const tasks = hasTime && !veto ? await awaitedTasks(loop, payload, reading) : [];
  if (tasks.length) return waitForTasks(loop, tasks, payload, reading, answerQueued);
  return (
    (await finishIteration(loop.main, { reply: reading.reply, calls: reading.calls })) ??
    beginIteration(loop.main, { veto })
  );
}

/** The payload has the last text at once. The transcript has the rest, a moment later. */
async function readTurn(
  loop: Loop,
  { transcript_path: path, last_assistant_message: last }: Payload,
): Promise<Reading> {
  const said = typeof last === "string" ? last.trim() : undefined;
  const patient = said === undefined || !!loop.run.owner;
  for (const deadline = Date.now() + LAG_MS; ; await sleep(20)) {
    const reading = readSession(path, loop.run.host.cursors, !!loop.settings.max_tokens);
    const reply = said === undefined && path ? lastReply(path) : reading.reply;
    if (reply !== "" && reply.trimEnd().endsWith(said ?? "")) return { ...reading, reply };
    if (!patient || Date.now() > deadline) return { ...reading, reply: said ?? "" };
  }
}

/** Claude Code overrides the ninth block in a row with no tool call between, and that looks like success. */
function hostVeto(blocks: number): Ending | undefined {
  const cap = Number(process.env.CLAUDE_CODE_STOP_HOOK_BLOCK_CAP || 8);
  if (!(cap > 0 && blocks >= cap)) return undefined;
  return {
    status: "paused",
    reason: `the agent called no tool ${cap} times in a row, and Claude Code would now end the turn. Give it work that needs tools, or use ralph run`,
  };
}

function reinject(loop: Loop, { prompt }: Instructions, systemMessage: string): Answer {
  if (loop.settings.reinject === "context" && prompt.length <= CONTEXT_LIMIT) {
    return { systemMessage, hookSpecificOutput: { hookEventName: "Stop", additionalContext: prompt } };
  }
  return { decision: "block", reason: within(REASON_LIMIT, prompt, loop), systemMessage };
}
