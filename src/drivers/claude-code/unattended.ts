import { oneLine } from "../../common/text.ts";
import { notify } from "../../engine/notify.ts";
import { isLive } from "../../store/runs.ts";
import { type Answer, BELL } from "./protocol.ts";
import { type Call, sessionLoop } from "./session.ts";

export async function onQuestion(call: Call): Promise<Answer> {
  const loop = sessionLoop(call);
  if (!loop || !isLive(loop) || call.payload.tool_name !== "AskUserQuestion") return {};
  const reason =
    "This is an unattended loop, and nobody will answer. Decide for yourself and note what you assumed. If you cannot go on, end with <promise>BLOCKED - the reason</promise>.";
  return {
    hookSpecificOutput: { hookEventName: "PreToolUse", permissionDecision: "deny", permissionDecisionReason: reason },
  };
}

/** We never answer a permission prompt; we fetch the person who can. */
export async function onPermission(call: Call): Promise<Answer> {
  const loop = sessionLoop(call);
  if (!loop || !isLive(loop)) return {};
  const reason = `a permission prompt for ${oneLine(call.payload.tool_name ?? "a tool")} is waiting for you`;
  loop.notice(`Held up: ${reason}`);
  await notify(loop, "waiting", reason);
  return { terminalSequence: BELL };
}
