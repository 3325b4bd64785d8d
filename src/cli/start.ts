import { existsSync } from "node:fs";
import { join } from "node:path";
import { InputError } from "../common/errors.ts";
import { listFolder, realFolder } from "../common/files.ts";
import { folderOf } from "../drivers/claude-code/commands.ts";
import { launch, startInSession } from "../drivers/claude-code/launch.ts";
import { finishLine } from "../drivers/claude-code/live-line.ts";
import type { Call } from "../drivers/claude-code/session.ts";
import { firstFolder, lastSpoken } from "../drivers/claude-code/transcript.ts";
import { EXIT_CODES } from "../state/events.ts";
import { claudeHome } from "../store/official.ts";
import { AGENT_VARIABLE } from "../store/places.ts";
import { isLive, runsAround } from "../store/runs.ts";
import type { Action } from "./command.ts";
import { print } from "./terminal.ts";

/** Starts a loop in the Claude Code session whose shell this is. What it prints is the agent's first prompt. */
export const start: Action = async ({ dir, words, flags }) => {
  const call = callFromShell(dir);
  requireUsersTurn(call);
  const { loop, said } = await startInSession(call, { dir: folderOf(call), prompt: words.join(" "), flags });
  const { prompt, message } = await launch(call, loop, flags, said);
  const heading = loop.run.host.due ? [] : ["", "This turn is the loop's first iteration. Your task:"];
  print(message, ...(prompt ? [...heading, "", prompt] : []));
  finishLine();
  return loop.run.status === "running" ? 0 : EXIT_CODES[loop.run.status];
};

/** What a hook would have been told. */
function callFromShell(cwd: string): Call {
  if (process.env[AGENT_VARIABLE])
    throw new InputError("You are already inside a Ralph loop, so no second one was started. Do the task.");
  const session = process.env.CLAUDE_CODE_SESSION_ID;
  if (!session)
    throw new InputError(
      "ralph start is for the agent's shell in a Claude Code session. In a terminal, type: ralph run",
    );
  const projects = join(claudeHome(), "projects");
  const transcript = listFolder(projects)
    .map((name) => join(projects, name, `${session}.jsonl`))
    .find((path) => existsSync(path));
  // The shell follows the agent's cd, and the hook looks where the session began.
  const began = process.env.CLAUDE_PROJECT_DIR || (transcript && firstFolder(transcript));
  const payload = { hook_event_name: "", session_id: session, cwd, transcript_path: transcript };
  return { payload, dir: realFolder(began || cwd) };
}

/** So that no agent can swap its loop for a looser one. */
function requireUsersTurn({ dir, payload }: Call): void {
  const latest = runsAround(dir)
    .filter(({ run }) => run.session === payload.session_id)
    .toSorted((a, b) => b.run.at.localeCompare(a.run.at))[0];
  if (!latest) return;
  const { id } = latest.run;
  if (isLive(latest)) throw new InputError(`Loop ${id} is running in this session. Go on with its task.`);
  const spoke = lastSpoken(payload.transcript_path ?? "") ?? 0;
  const ending = latest.events().findLast((event) => event.type === "ended");
  // After Esc, it is the user's next message that shows the loop to have stopped.
  const endedAt = latest.run.status === "running" ? Date.now() : (ending?.left?.time ?? Date.now());
  if (spoke > endedAt) return;
  throw new InputError(`Loop ${id} has ended since the user last spoke, so only they can start another. Tell them.`);
}
