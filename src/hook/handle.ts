import { InputError, messageOf } from "../common/errors.ts";
import { realFolder } from "../common/files.ts";
import { plain } from "../common/text.ts";
import { onFailure } from "./failure.ts";
import { onPrompt, onSessionEnd, onSessionStart } from "./lifecycle.ts";
import type { Answer, Payload } from "./protocol.ts";
import type { Call } from "./session.ts";
import { onStop } from "./stop.ts";
import { onPermission, onQuestion } from "./unattended.ts";

const LOADERS = {
  commands: () => import("./commands.ts"),
};

const EVENTS: Record<string, (call: Call) => Promise<Answer>> = {
  Stop: onStop,
  StopFailure: onFailure,
  UserPromptSubmit: onPrompt,
  UserPromptExpansion: onCommand,
  SessionStart: onSessionStart,
  SessionEnd: onSessionEnd,
  PreToolUse: onQuestion,
  PermissionRequest: onPermission,
};

export async function handle(payload: Payload, dir: string): Promise<Answer> {
  const event = payload.hook_event_name;
  const answer = await EVENTS[event]?.({ payload, dir: realFolder(dir) }).catch((error: unknown): Answer => {
    if (!(error instanceof InputError)) throw new Error(plain(messageOf(error)));
    const message = `Ralph: ${error.message}`;
    return event === "UserPromptExpansion" ? { continue: false, stopReason: message } : { systemMessage: message };
  });
  for (const key of ["systemMessage", "stopReason"] as const) if (answer?.[key]) answer[key] = plain(answer[key]);
  return answer ?? {};
}

async function onCommand(call: Call): Promise<Answer> {
  const { COMMANDS } = await LOADERS.commands();
  const { command_name = "", command_args = "" } = call.payload;
  return COMMANDS[command_name.replace("ralph:", "")]?.(call, command_args) ?? {};
}
