import { InputError, messageOf } from "../../common/errors.ts";
import { realFolder } from "../../common/files.ts";
import { plain } from "../../common/text.ts";
import { finishLine } from "./live-line.ts";
import { MOD_EVENT } from "./mod/link.ts";
import type { Answer, Payload } from "./protocol.ts";
import { NOTIFY_EVENT } from "./protocol.ts";
import type { Call } from "./session.ts";

/** A stop pays only for its own code. */
const LOADERS = {
  stop: () => import("./stop.ts"),
  failure: () => import("./failure.ts"),
  lifecycle: () => import("./lifecycle.ts"),
  unattended: () => import("./unattended.ts"),
  commands: () => import("./commands.ts"),
  mod: () => import("./mod-requests.ts"),
};

const EVENTS: Record<string, (call: Call) => Promise<Answer>> = {
  Stop: async (call) => (await LOADERS.stop()).onStop(call),
  StopFailure: async (call) => (await LOADERS.failure()).onFailure(call),
  UserPromptSubmit: async (call) => (await LOADERS.lifecycle()).onPrompt(call),
  UserPromptExpansion: onCommand,
  SessionStart: async (call) => (await LOADERS.lifecycle()).onSessionStart(call),
  SessionEnd: async (call) => (await LOADERS.lifecycle()).onSessionEnd(call),
  PreToolUse: async (call) => (await LOADERS.unattended()).onTool(call),
  PermissionRequest: async (call) => (await LOADERS.unattended()).onPermission(call),
  [MOD_EVENT]: async (call) => (await LOADERS.mod()).onModRequest(call),
  [NOTIFY_EVENT]: async (call) => (await LOADERS.lifecycle()).onNotify(call),
};

export async function handle(payload: Payload, dir: string): Promise<Answer> {
  const event = payload.hook_event_name;
  const answer = await EVENTS[event]?.({ payload, dir: realFolder(dir) }).catch((error: unknown): Answer => {
    if (!(error instanceof InputError)) throw new Error(plain(messageOf(error)));
    const message = `Ralph: ${error.message}`;
    return event === "UserPromptExpansion" ? { continue: false, stopReason: message } : { systemMessage: message };
  });
  finishLine();
  for (const key of ["systemMessage", "stopReason"] as const) if (answer?.[key]) answer[key] = plain(answer[key]);
  return answer ?? {};
}

async function onCommand(call: Call): Promise<Answer> {
  const { COMMANDS } = await LOADERS.commands();
  const { command_name = "", command_args = "" } = call.payload;
  return COMMANDS[command_name.replace("ralph:", "")]?.(call, command_args) ?? {};
}
