import { oneLine } from "../../common/text.ts";
import { notify } from "../../engine/notify.ts";
import { isLive } from "../../store/runs.ts";
import { objectionToMove } from "./folder.ts";
import { type Answer, BELL } from "./protocol.ts";
import { type Call, sessionLoop } from "./session.ts";

const NOBODY_ANSWERS =
  "This is an unattended loop, and nobody will answer. Decide for yourself and note what you assumed. If you cannot go on, end with <promise>BLOCKED - the reason</promise>.";

/** Denies a question, and a move to another worktree. */
export async function onTool(call: Call): Promise<Answer> {
  const loop = sessionLoop(call);
  if (!loop || !isLive(loop)) return {};
  const reason = call.payload.tool_name === "AskUserQuestion" ? NOBODY_ANSWERS : objectionToMove(loop, call.payload);
  if (!reason) return {};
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
