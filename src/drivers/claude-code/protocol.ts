import type { ModAnswer, ModRequest } from "./mod/link.ts";

/** What Claude Code gives a hook. Much of it is undocumented, so most fields may be missing. */
export interface Payload {
  hook_event_name: string;
  session_id: string;
  cwd?: string;
  transcript_path?: string;
  /** An id that is the same for everything within one turn. */
  prompt_id?: string;
  permission_mode?: string;
  model?: string;
  command_name?: string;
  command_args?: string;
  prompt?: string;
  stop_hook_active?: boolean;
  last_assistant_message?: string;
  background_tasks?: BackgroundTask[];
  error?: string;
  tool_name?: string;
  tool_input?: { path?: string };
  /** Ours: what the mod asks for. */
  action?: ModRequest["action"];
  reason?: string;
  source?: string;
}

/** Whether the host has made a prompt: for a task that has ended, or when a usage limit lifts. Few say so in `source`. */
export function isFromHost({ prompt = "", source = "user" }: Payload): boolean {
  return (
    !["user", "sdk"].includes(source) ||
    prompt.startsWith("<task-notification>") ||
    /^Your [\w. ]{0,30}limit has reset\. /.test(prompt)
  );
}

export interface BackgroundTask {
  id?: string;
  type?: string;
  status?: string;
  command?: string;
  description?: string;
}

export interface Answer {
  decision?: "block";
  reason?: string;
  continue?: false;
  stopReason?: string;
  /** For the user; the model does not see it. */
  systemMessage?: string;
  terminalSequence?: string;
  hookSpecificOutput?: { hookEventName: string } & Record<string, string>;
  /** Ours, not the host's: text to wake an idle session with. */
  wake?: string;
  mod?: ModAnswer;
}

/** The host cuts longer text. */
export const CONTEXT_LIMIT = 10_000;
export const REASON_LIMIT = 50_000;
/** Ours: the hook calls itself with this, to outlive the session. */
export const NOTIFY_EVENT = "RalphNotify";
export const BELL = "\x07";
