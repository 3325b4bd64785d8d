import { waitOut } from "../agents/ask.ts";
import { agentFrom, cannotRun } from "../agents/roster.ts";
import { readIfThere } from "../common/files.ts";
import { sentPath } from "../engine/advance.ts";
import { supervise } from "../engine/supervise.ts";
import { withEditedState } from "../gates/edits.ts";
import { classify, type Failure } from "../rules/failures.ts";
import { isDriven, isLive } from "../store/runs.ts";
import { joinLines } from "../views/line.ts";
import { summary } from "../views/summary.ts";
import { type Answer, BELL, CONTEXT_LIMIT } from "./protocol.ts";
import { type Call, sessionLoop, within } from "./session.ts";

/** The errors that no wait will cure, by the names that the host gives them. */
export const CAUSES: Record<string, Failure["cause"]> = {
  authentication_failed: "login",
  billing_error: "credit",
  model_not_found: "model",
  invalid_request: "context",
};

/** An API error ends the turn with no Stop. This runs in the background, and wakes the session. */
export async function onFailure(call: Call): Promise<Answer> {
  const { error = "", last_assistant_message: message = error } = call.payload;
  const loop = sessionLoop(call);
  if (loop?.run.status !== "running") return {};
  const failure = { ...classify(message, Date.now()), cause: CAUSES[error] ?? "outage" };
  const work = await supervise(loop, async () => {
    if (failure.cause !== "outage") return cannotRun(agentFrom("claude"), failure);
    const stillNeeded = () => {
      loop.journal.refresh();
      return !!loop.run.waiting && isDriven(loop);
    };
    await waitOut(loop, failure, stillNeeded);
    // The user or the host may have carried on meanwhile.
    return stillNeeded()
      ? withEditedState(loop, () => ({ prompt: readIfThere(sentPath(loop)) ?? "", checks: [] }))
      : undefined;
  });
  if (work)
    return {
      wake: within(
        CONTEXT_LIMIT,
        `An API error cut your last turn short. Go on with the task.\n\n${work.prompt}`,
        loop,
      ),
    };
  if (isLive(loop)) return {};
  // The host shows nothing of a background hook's answer, so the next prompt repeats it.
  loop.record({ type: "host", memory: { untold: true } });
  return { systemMessage: joinLines(summary(loop, "session")), terminalSequence: BELL };
}
