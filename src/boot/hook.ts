// Runs after every turn of every session. With no loop it must cost next to nothing, so it loads no library.

import { readFileSync, writeSync } from "node:fs";
import { messageOf, orUndefined } from "../common/errors.ts";
import { HEADING_START, MOD_EVENT } from "../drivers/claude-code/mod/link.ts";
import type { Answer, Payload } from "../drivers/claude-code/protocol.ts";
import { AGENT_VARIABLE, runFolderOf, stateFilesIn } from "../store/places.ts";
import { loadApp, oldNodeProblem } from "./load.ts";

function concernsUs(
  { hook_event_name: event, session_id: session, command_name: command, prompt }: Payload,
  dir: string,
): boolean {
  if (event === "UserPromptExpansion") return !!command?.startsWith("ralph:");
  if (process.env[AGENT_VARIABLE] || !session) return false;
  if (event === MOD_EVENT || prompt?.startsWith(HEADING_START) || runFolderOf(dir, session)) return true;
  if (event !== "Stop" && event !== "SessionStart") return false;
  const anothers = (text: string) =>
    /^session_id: *"?\w/m.test(text) && !/^session_id: *null/m.test(text) && !text.includes(session);
  return stateFilesIn(dir).some((path) => event === "SessionStart" || !anothers(readFileSync(path, "latin1")));
}

function answer({ wake, ...output }: Answer): void {
  if (wake) {
    process.stderr.write(wake);
    process.exitCode = 2;
  } else if (Object.keys(output).length) print(output);
}

/** process.stdout is slow to load, so it gets only what a full pipe would not take at once. */
function print(output: Answer): void {
  const bytes = Buffer.from(JSON.stringify(output));
  const written = orUndefined(() => writeSync(1, bytes)) ?? 0;
  if (written < bytes.length) process.stdout.write(bytes.subarray(written));
}

async function main(): Promise<void> {
  let payload: Payload | undefined;
  try {
    payload = { hook_event_name: "Stop", ...JSON.parse(readFileSync(0, "utf8")) } as Payload;
    const dir = process.env.CLAUDE_PROJECT_DIR || payload.cwd || process.cwd();
    if (!concernsUs(payload, dir)) return;
    const problem = oldNodeProblem();
    if (problem) throw new Error(problem);
    const { app, remember } = loadApp("hook");
    const output = await (await app.hook()).handle(payload, dir);
    answer(output);
    if (payload.hook_event_name === "Stop" && (output.decision || output.hookSpecificOutput)) remember();
  } catch (error) {
    const cause = messageOf(error);
    const starting = payload?.hook_event_name === "UserPromptExpansion";
    const message = `Ralph's hook failed: ${cause}\n${starting ? "No loop was started." : "The loop's state is kept; /ralph-resume goes on."}`;
    print(starting ? { continue: false, stopReason: message } : { systemMessage: message });
  }
}

main();
