import { waitOut } from "../../agents/ask.ts";
import { classify, type Failure } from "../../agents/failures.ts";
import { agentFrom, cannotRun } from "../../agents/roster.ts";
import { beginIteration } from "../../engine/begin-iteration.ts";
import { finishIteration } from "../../engine/finish-iteration.ts";
import { supervise } from "../../engine/supervise.ts";
import type { Ending } from "../../state/events.ts";
import { isDriven, isLive } from "../../store/runs.ts";
import { joinLines } from "../../views/line.ts";
import { summary } from "../../views/summary.ts";
import { ACKNOWLEDGE } from "./fresh.ts";
import { type Answer, BELL, CONTEXT_LIMIT } from "./protocol.ts";
import { type Call, recordUsage, sameIteration, sessionLoop, within } from "./session.ts";
import { readSession } from "./transcript.ts";

/** The ending for an API error that neither a wait nor another iteration will cure. */
export function endingFor(failure: Failure): Ending | undefined {
  return ["outage", "filter", "other"].includes(failure.cause) ? undefined : cannotRun(agentFrom("claude"), failure);
}

/** `code` is the host's name for the error. A request that is invalid would be sent again with every turn. */
export function failureIn(message: string, code: string): Failure {
  const failure = classify(message, Date.now(), code);
  return failure.cause === "other" && code === "invalid_request" ? { ...failure, cause: "context" } : failure;
}

/** An API error ends the turn with no Stop. This runs in the background, and wakes the session. */
export async function onFailure(call: Call): Promise<Answer> {
  const { error = "", last_assistant_message: message = error } = call.payload;
  const loop = sessionLoop(call);
  if (loop?.run.status !== "running") return {};
  const failure = failureIn(message, error);
  const work = await supervise(loop, async () => {
    const ending = endingFor(failure);
    if (ending) return ending;
    if (failure.cause === "filter") {
      const reading = readSession(call.payload.transcript_path, loop.run.host.cursors, !!loop.settings.max_tokens);
      recordUsage(loop, reading);
      return (
        (await finishIteration(loop.main, { reply: "", calls: reading.calls, error: failure.message })) ??
        beginIteration(loop.main)
      );
    }
    const stillNeeded = () => {
      loop.journal.refresh();
      return !!loop.run.waiting && isDriven(loop);
    };
    await waitOut(loop.main, failure, stillNeeded);
    // The user or the host may have carried on meanwhile.
    if (!stillNeeded()) return undefined;
    return loop.run.host.due ? { prompt: ACKNOWLEDGE } : sameIteration(loop, "An API error cut your last turn short.");
  });
  if (work) return { wake: within(CONTEXT_LIMIT, work.prompt, loop) };
  if (isLive(loop)) return {};
  // The host shows nothing of a background hook's answer, so the next prompt repeats it.
  loop.record({ type: "host", memory: { untold: true } });
  return { systemMessage: joinLines(summary(loop, "session")), terminalSequence: BELL };
}
