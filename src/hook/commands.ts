import { existsSync } from "node:fs";
import { join } from "node:path";
import { InputError } from "../common/errors.ts";
import { advance } from "../engine/advance.ts";
import { cancel } from "../engine/control.ts";
import { prepare } from "../engine/prepare.ts";
import { start } from "../engine/start.ts";
import { supervise } from "../engine/supervise.ts";
import { resumeAround } from "../engine/take-over.ts";
import { warmUp } from "../engine/warmup.ts";
import { findRepo } from "../git/repo.ts";
import { parseSlash } from "../options/slash.ts";
import { type Flags, SESSION_KEYS } from "../options/table.ts";
import { planningBrief } from "../plan/format/advice.ts";
import { archive } from "../plan/workflow/archive.ts";
import { keepsStateFile } from "../rules/events.ts";
import { findRun } from "../store/find.ts";
import { allEvents } from "../store/journal.ts";
import type { Loop } from "../store/loop.ts";
import { AGENT_VARIABLE } from "../store/places.ts";
import { currentStatus, isWaiting, runsAround } from "../store/runs.ts";
import { describe } from "../views/events.ts";
import { sessionHelp } from "../views/help.ts";
import { joinLines } from "../views/line.ts";
import { banner } from "../views/settings.ts";
import { statusOf } from "../views/status.ts";
import { officialNotice } from "./adopt.ts";
import { type Answer, CONTEXT_LIMIT } from "./protocol.ts";
import { type Call, driverOf, endingMessage, followTranscript, narrate, sessionLoop, within } from "./session.ts";

/** The command files tell the model to do nothing without this. */
const CONFIRMED = "RALPH HOOK OK.\n\n";

const PROMPTS: Record<string, string> = {
  default: "edits and commands",
  plan: "its plan",
  acceptEdits: "commands that are not on your allow list",
};

export const COMMANDS: Record<string, (call: Call, args: string) => Promise<Answer>> = {
  async "ralph-loop"(call, args) {
    if (/^\s*(--help|-h)\s*$/.test(args)) return say(sessionHelp());
    const { prompt, flags } = parseSlash(args, [...SESSION_KEYS, "restart"]);
    if (process.env[AGENT_VARIABLE])
      return toModel(`You are already inside a Ralph loop, so no second one was started. Do the task.\n\n${prompt}`);
    const prepared = await prepare({ dir: folderOf(call), mode: "session", prompt, flags, model: call.payload.model });
    const earlier = sessionLoop(call);
    if (earlier && keepsStateFile(currentStatus(earlier).status)) {
      await cancel(earlier);
      prepared.notices.push(
        `This replaces the session's earlier loop, which /ralph-resume --run ${earlier.run.id} would bring back.`,
      );
    }
    const loop = await start(prepared, driverOf(call.payload));
    return launch(
      call,
      loop,
      flags,
      allEvents(loop.journal.folder).flatMap((event) => (event.type === "notice" ? describe(event) : [])),
    );
  },

  async "ralph-resume"(call, args) {
    const flags = flagsOnly(args, [...SESSION_KEYS, "new_baseline", "run"], "/ralph-resume --max-iterations 80");
    if (process.env[AGENT_VARIABLE])
      throw new InputError("An agent inside a Ralph loop cannot resume one. Type it in a session of your own.");
    let told: string[] = [];
    const loop = await resumeAround(call.dir, driverOf(call.payload), flags, "person", (found) => {
      told = narrate(found);
    });
    loop.journal.listeners.length = 0;
    return launch(call, loop, flags, told);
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
    return {
      ...toModel(planningBrief("prd.json")),
      systemMessage: kept && `A copy of the present prd.json is in ${kept}`,
    };
  },
};

async function launch(call: Call, loop: Loop, flags: Flags, before: string[]): Promise<Answer> {
  followTranscript(loop, call.payload);
  const told = narrate(loop);
  const work = await supervise(loop, async () => {
    await warmUp(loop, flags);
    return advance(loop);
  });
  if (!work) return say(endingMessage(loop, [...before, ...told]));
  const asks = PROMPTS[call.payload.permission_mode ?? ""];
  const lines = [
    ...banner(loop),
    ...before,
    asks &&
      `In this permission mode Claude Code will prompt for ${asks}, and the loop waits for you. To leave it alone, switch mode with Shift+Tab and allow its commands in /permissions.`,
    officialNotice(call.dir),
    ...told,
  ];
  return {
    ...toModel(within(CONTEXT_LIMIT - CONFIRMED.length, work.prompt, loop)),
    systemMessage: lines.filter(Boolean).join("\n"),
  };
}

/** The project's folder; or, if the session has entered a worktree, that. */
function folderOf({ dir, payload }: Call): string {
  const here = payload.cwd ? findRepo(payload.cwd) : undefined;
  const home = findRepo(dir);
  return here && here.common === home?.common && here.top !== home.top ? here.top : dir;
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
