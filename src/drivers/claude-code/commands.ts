import { existsSync } from "node:fs";
import { join } from "node:path";
import { InputError } from "../../common/errors.ts";
import { oneLine } from "../../common/text.ts";
import { cancel } from "../../engine/control.ts";
import { typedWords } from "../../engine/reopen.ts";
import { resumeAround } from "../../engine/take-over.ts";
import { absolutePath } from "../../git/paths.ts";
import { findRepo } from "../../git/repo.ts";
import { dirtyPaths } from "../../git/status.ts";
import { parseSlash } from "../../options/slash.ts";
import { type Flags, SESSION_KEYS } from "../../options/table.ts";
import { planningBrief } from "../../plans/advice.ts";
import { findRun } from "../../store/find.ts";
import type { Loop } from "../../store/loop.ts";
import { AGENT_VARIABLE } from "../../store/places.ts";
import { isPlanNote } from "../../store/plan-files.ts";
import { isWaiting, runsAround } from "../../store/runs.ts";
import { sessionHelp } from "../../views/help.ts";
import { joinLines } from "../../views/line.ts";
import { statusOf } from "../../views/status.ts";
import { archive } from "../../work/plan/archive.ts";
import { otherWorktree } from "./folder.ts";
import { launch, startInSession } from "./launch.ts";
import { type Answer, CONTEXT_LIMIT } from "./protocol.ts";
import { type Call, driverOf, endingMessage, narrate, within } from "./session.ts";

/** The command files tell the model to do nothing without this. */
const CONFIRMED = "RALPH HOOK OK.\n\n";

export const COMMANDS: Record<string, (call: Call, args: string) => Promise<Answer>> = {
  async "ralph-loop"(call, args) {
    if (/^\s*(--help|-h)\s*$/.test(args)) return say(sessionHelp());
    const { prompt, flags } = parseSlash(args, [...SESSION_KEYS, "restart"]);
    if (process.env[AGENT_VARIABLE])
      return toModel(`You are already inside a Ralph loop, so no second one was started. Do the task.\n\n${prompt}`);
    const { loop, said } = await startInSession(call, { dir: folderOf(call), prompt, flags });
    return answerLaunch(call, loop, flags, said);
  },

  async "ralph-resume"(call, args) {
    const { prompt, flags } = parseSlash(args, [...SESSION_KEYS, "new_baseline", "run"]);
    if (/^\s*--ci(\s|$)/.test(prompt))
      throw new InputError(
        `A session cannot wait for CI. In a terminal, type: ralph resume --ci${flags.run ? ` --run ${flags.run}` : ""}`,
      );
    // A mistyped flag must not open a run again.
    if (/^\s*--\w/.test(prompt))
      throw new InputError(
        `${oneLine(prompt.trim().split(/\s/)[0] ?? "", 60)} is not an option here. Type, for example: /ralph-resume --max-iterations 80`,
      );
    if (process.env[AGENT_VARIABLE])
      throw new InputError("An agent inside a Ralph loop cannot resume one. Type it in a session of your own.");
    let told: string[] = [];
    const loop = await resumeAround(
      call.dir,
      driverOf(call.payload),
      flags,
      { by: "person", words: typedWords(prompt) },
      (found) => {
        told = narrate(found);
      },
    );
    loop.journal.listeners.length = 0;
    return answerLaunch(call, loop, flags, told);
  },

  async "cancel-ralph"(call, args) {
    const { run } = flagsOnly(args, ["run"], "/cancel-ralph --run k3x9");
    const isOwn = (loop: Loop) => loop.run.session === call.payload.session_id;
    const waitsHere = (loop: Loop) => loop.home === call.dir && isWaiting(loop);
    // Another session's live loop is cancelled only by name.
    const loop = findRun(call.dir, { id: run, prefer: [isOwn, waitsHere], strict: true });
    if (!loop) {
      const others = runsAround(call.dir).length ? " /ralph-status lists the others; name one with --run ID." : "";
      return say(`This session has no Ralph loop to cancel.${others}`);
    }
    await cancel(loop);
    return say(endingMessage(loop));
  },

  async "ralph-status"(call, args) {
    const { run } = flagsOnly(args, ["run"], "/ralph-status --run k3x9");
    return say(joinLines(statusOf(call.dir, "session", run)));
  },

  "ralph-help": async () => say(sessionHelp()),

  async "ralph-prd"({ dir }, args) {
    if (!args.trim())
      throw new InputError(
        'There is no idea to plan. Type, for example: /ralph-prd "users can set a priority on tasks"',
      );
    const path = join(dir, "prd.json");
    const kept = existsSync(path) ? archive(path, "plan", { "prd.json": path }) : undefined;
    const repo = findRepo(dir);
    const isDirty = !!repo && (await dirtyPaths(repo)).some((each) => !isPlanNote(dir, path, absolutePath(repo, each)));
    const commit = 'git add -A && git commit --allow-empty -m "Start the plan"';
    const first = repo ? isDirty && `! ${commit}` : `! git init && ${commit}`;
    const lines = [
      kept && `A copy of the present prd.json is in ${kept}`,
      `When the plan is written, ${first ? `commit what is here, since a plan needs git and a clean tree: ${first}\nThen ` : ""}type: /ralph-loop --prd prd.json`,
    ];
    return { ...toModel(planningBrief("prd.json")), systemMessage: lines.filter(Boolean).join("\n") };
  },
};

async function answerLaunch(call: Call, loop: Loop, flags: Flags, said: string[]): Promise<Answer> {
  const { prompt, message } = await launch(call, loop, flags, said);
  if (!prompt) return say(message);
  return { ...toModel(within(CONTEXT_LIMIT - CONFIRMED.length, prompt, loop)), systemMessage: message };
}

/** The project's folder; or, if the session has entered a worktree, that. */
export function folderOf({ dir, payload }: Call): string {
  return otherWorktree(dir, payload) ?? dir;
}

function flagsOnly(args: string, keys: Parameters<typeof parseSlash>[1], example: string): Flags {
  const { prompt, flags } = parseSlash(args, keys);
  if (prompt.trim()) throw new InputError(`This command takes only its own options. Type, for example: ${example}`);
  return flags;
}

/** Shown to the user, at the cost of no model call. */
function say(text: string): Answer {
  return { continue: false, stopReason: text };
}

function toModel(text: string): Answer {
  return { hookSpecificOutput: { hookEventName: "UserPromptExpansion", additionalContext: CONFIRMED + text } };
}
