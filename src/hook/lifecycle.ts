import { waitOut } from "../agents/ask.ts";
import { agentFrom, cannotRun } from "../agents/roster.ts";
import { readIfThere } from "../common/files.ts";
import { oneLine } from "../common/text.ts";
import { sentPath } from "../engine/advance.ts";
import { drive } from "../engine/drive.ts";
import { end, notify, settle } from "../engine/end.ts";
import { steer } from "../engine/steering.ts";
import { type Ending, keepsStateFile } from "../rules/events.ts";
import { classify, type Failure } from "../rules/failures.ts";
import { DELETED, isDriven, runsAround, standing } from "../state/runs.ts";
import { summary } from "../views/summary.ts";
import { type Answer, BELL, CONTEXT_LIMIT } from "./protocol.ts";
import { account, type Call, farewell, sessionLoop, within } from "./session.ts";
import { readSession } from "./transcript.ts";

export const ESCAPED: Ending = { status: "paused", reason: "you interrupted it", late: true };

const CAUSES: Record<string, Failure["cause"]> = {
  authentication_failed: "login",
  billing_error: "credit",
  model_not_found: "model",
  invalid_request: "context",
};

/** Esc fires no hook. It shows as a new turn that neither we nor the host asked for. */
export async function onPrompt(call: Call): Promise<Answer> {
  const { prompt_id: turn, prompt = "", transcript_path } = call.payload;
  const loop = sessionLoop(call);
  if (!loop) return {};
  const { status, host, waiting } = loop.run;
  const ours = /^\/(ralph:)?(ralph-|cancel-ralph)/.test(prompt);
  if (host.untold) {
    loop.record({ type: "host", memory: { untold: false } });
    return ours ? {} : { systemMessage: farewell(loop) };
  }
  if (status !== "running" || (turn && turn === host.turn)) return {};
  const woken = prompt.startsWith("<task-notification>");
  if (woken || waiting) {
    if (!ours) loop.record({ type: "host", memory: { turn: turn ?? "unknown" } });
    return {};
  }
  const reading = readSession(transcript_path, host.cursors);
  if (!(turn && host.turn) && !reading.interrupted) return {};
  await end(loop, ESCAPED);
  account(loop, reading);
  return ours ? {} : { systemMessage: farewell(loop) };
}

/** An API error ends the turn with no Stop. This runs in the background, and wakes the session. */
export async function onFailure(call: Call): Promise<Answer> {
  const { error = "", last_assistant_message: message = error } = call.payload;
  const loop = sessionLoop(call);
  if (loop?.run.status !== "running") return {};
  const failure = { ...classify(message, Date.now()), cause: CAUSES[error] ?? "outage" };
  const work = await drive(loop, async () => {
    if (failure.cause !== "outage") return cannotRun(agentFrom("claude"), failure);
    const stillNeeded = () => {
      loop.journal.refresh();
      return !!loop.run.waiting && isDriven(loop);
    };
    await waitOut(loop, failure, stillNeeded);
    // The user or the host may have carried on meanwhile.
    return stillNeeded() ? steer(loop, () => ({ prompt: readIfThere(sentPath(loop)) ?? "", checks: [] })) : undefined;
  });
  if (work)
    return {
      wake: within(
        CONTEXT_LIMIT,
        `An API error cut your last turn short. Go on with the task.\n\n${work.prompt}`,
        loop,
      ),
    };
  if (standing(loop).status === "running") return {};
  // The host shows nothing of a background hook's answer, so the next prompt repeats it.
  loop.record({ type: "host", memory: { untold: true } });
  return { systemMessage: summary(loop, "session").join("\n"), terminalSequence: BELL };
}

export async function onSessionEnd(call: Call): Promise<Answer> {
  const loop = sessionLoop(call);
  if (loop?.run.status !== "running") return {};
  const reason = call.payload.reason === "clear" ? "the session was cleared" : "the session ended";
  // A headless session exits on an API error before the hook for that has run.
  const reading = readSession(call.payload.transcript_path, loop.run.host.cursors);
  const cause = CAUSES[reading.error ?? ""];
  const failed = cause && cannotRun(agentFrom("claude"), { cause, message: oneLine(reading.reply) });
  const ending = standing(loop).status === "cancelled" ? DELETED : (failed ?? { status: "paused" as const, reason });
  await end(loop, { ...ending, late: true });
  account(loop, reading);
  return {};
}

/** A new session hears of loops that wait for a person. Live ones are left alone. */
export async function onSessionStart({ dir, payload }: Call): Promise<Answer> {
  if (payload.source === "compact") return {};
  const lines: string[] = [];
  for (const loop of runsAround(dir).filter((each) => each.dir === dir && keepsStateFile(each.run.status))) {
    if (loop.run.mode === "session" && !isDriven(loop)) await settle(loop);
    const { status, reason } = standing(loop);
    const { id, iteration, task, owner } = loop.run;
    const unsure = status === "running" && !owner;
    if (!unsure && (status === "running" || !keepsStateFile(status))) continue;
    const why = unsure ? "unless its session is still open" : `${status}: ${oneLine(reason, 100)}`;
    lines.push(
      `A Ralph loop is waiting at iteration ${iteration} (${why}): "${oneLine(task, 60)}". Type /ralph-resume --run ${id} to go on, or /cancel-ralph --run ${id}.`,
    );
  }
  return lines.length ? { systemMessage: lines.slice(0, 3).join("\n") } : {};
}

export async function onQuestion(call: Call): Promise<Answer> {
  const loop = sessionLoop(call);
  if (!loop || standing(loop).status !== "running" || call.payload.tool_name !== "AskUserQuestion") return {};
  const reason =
    "This is an unattended loop, and nobody will answer. Decide for yourself and note what you assumed. If you cannot go on, end with <promise>BLOCKED - the reason</promise>.";
  return {
    hookSpecificOutput: { hookEventName: "PreToolUse", permissionDecision: "deny", permissionDecisionReason: reason },
  };
}

/** We never answer a permission prompt; we fetch the person who can. */
export async function onPermission(call: Call): Promise<Answer> {
  const loop = sessionLoop(call);
  if (!loop || standing(loop).status !== "running") return {};
  const reason = `a permission prompt for ${oneLine(call.payload.tool_name ?? "a tool")} is waiting for you`;
  loop.notice(`Held up: ${reason}`);
  await notify(loop, "waiting", reason);
  return { terminalSequence: BELL };
}
