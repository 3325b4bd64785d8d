import { existsSync, statSync } from "node:fs";
import { join, resolve } from "node:path";
import { gooseSettings } from "../agents/goose.ts";
import { InputError, orUndefined } from "../common/errors.ts";
import { finishBranch, isBranchUnfinished } from "../delivery/finish.ts";
import { runLoop, runnerDriver } from "../drivers/terminal/run.ts";
import type { Request, StartPreview } from "../engine/preview.ts";
import { previewStart } from "../engine/preview.ts";
import { start } from "../engine/start.ts";
import { resumeAround } from "../engine/take-over.ts";
import { setFlag } from "../options/flags.ts";
import type { Flags } from "../options/table.ts";
import { scoreCommand } from "../options/table.ts";
import { isAlive } from "../process/owner.ts";
import { type Event, EXIT_CODES } from "../state/events.ts";
import { findRun } from "../store/find.ts";
import { holdoutKey, saveHoldout } from "../store/holdouts.ts";
import type { Loop } from "../store/loop.ts";
import { AGENT_VARIABLE } from "../store/places.ts";
import { projectDefaults } from "../store/settings.ts";
import { LiveView } from "../views/live.ts";
import { banner } from "../views/settings.ts";
import { summary } from "../views/summary.ts";
import type { Action, Invocation } from "./command.ts";
import { detach, isDetached, reportStarted } from "./detach.ts";
import { dryRun } from "./dry-run.ts";
import { print, printJson, screen } from "./terminal.ts";

export const PLANS = ["prd.json", "scripts/ralph/prd.json"];
/** Variables that agents set in their shells. */
const AGENT_SHELLS = [AGENT_VARIABLE, "CLAUDE_CODE_SESSION_ID", "CLAUDECODE", "CODEX_THREAD_ID", "GEMINI_CLI"];

export const run: Action = async (invocation) => {
  if (invocation.flags.detach && !invocation.flags.dry_run && !isDetached) return detach(invocation.flags);
  const prepared = await previewStart(requestFrom({ ...invocation, flags: withHoldoutsHidden(invocation.flags) }));
  if (invocation.flags.dry_run) return dryRun(prepared);
  return startAndWatch(prepared, invocation.flags);
};

export const resume: Action = async ({ dir, flags: given }) => {
  if (given.detach && !isDetached) return detach(given);
  const flags = withHoldoutsHidden(given);
  const newest = findRun(dir, { id: flags.run });
  if (newest && isBranchUnfinished(newest) && !(newest.run.owner && isAlive(newest.run.owner))) {
    await finishBranch(newest);
    return flags.json ? 0 : print(...summary(newest, "runner"));
  }
  const by = AGENT_SHELLS.some((name) => process.env[name]) ? "agent" : "person";
  const events: Event[] = [];
  const loop = await resumeAround(dir, runnerDriver(), flags, by, (found) =>
    found.journal.listeners.push((event) => events.push(event)),
  );
  loop.journal.listeners.length = 0;
  return watch(loop, flags, events);
};

export async function startAndWatch(prepared: StartPreview, flags: Flags): Promise<number> {
  const loop = await start(prepared, runnerDriver());
  return watch(loop, flags, loop.events());
}

async function watch(loop: Loop, flags: Flags, earlier: Event[]): Promise<number> {
  if (!isDetached) process.stdout.on("error", () => loop.halt({ status: "paused", reason: "its terminal was closed" }));
  const view = flags.json ? undefined : new LiveView(loop, screen);
  const show = (event: Event) => (view ? view.event(event) : printJson(event));
  if (view) {
    const [heading = "", ...settings] = banner(loop);
    print({ text: heading, tone: "heading" }, ...settings);
  }
  earlier.forEach(show);
  loop.journal.listeners.push(show);
  if (isDetached)
    loop.journal.listeners.push((event) => event.type === "iteration-started" && reportStarted(loop.run.id));
  loop.onActivity = (activity) => view?.activity(activity);
  await runLoop(loop, flags).finally(() => view?.close());
  if (view) print("", ...summary(loop, "runner"));
  const { status, signal } = loop.run;
  return signal === "SIGINT" ? 130 : EXIT_CODES[status === "running" ? "paused" : status];
}

/** From here on, a holdout is known only by its key. */
function withHoldoutsHidden(flags: Flags): Flags {
  if (!flags.holdout) return flags;
  // The agent could otherwise read our command line with ps.
  process.title = "ralph";
  flags.holdout.forEach(saveHoldout);
  return { ...flags, holdout: flags.holdout.map(holdoutKey) };
}

/** A word may be a prompt, a prompt file, or (as in snarktank's script) a number of iterations. */
function requestFrom({ dir, words, flags: given }: Invocation): Request {
  const flags = { ...given };
  const defaults = projectDefaults(dir);
  let prompt = words.join(" ");
  if (/^\d+$/.test(prompt)) {
    if (flags.max_iterations === undefined) setFlag(flags, "max_iterations", prompt);
    prompt = "";
  } else if (words.length === 1 && orUndefined(() => statSync(resolve(dir, prompt)).isFile())) {
    const key = /(^|[\\/])prd\.(json|ya?ml)$/.test(prompt) ? "prd" : "prompt_file";
    if (flags[key]) throw new InputError(`${prompt} and ${flags[key]} are both given for one thing. Keep one of them.`);
    flags[key] = prompt;
    prompt = "";
  } else if (/^\S+\.(md|txt|json)$/i.test(prompt)) {
    throw new InputError(
      `There is no file ${resolve(dir, prompt)}. Create it, correct the path, or give the task itself in quotes.`,
    );
  }
  const all = { ...defaults, ...flags };
  if (!prompt && !all.prompt_file && !all.prd) {
    if (!scoreCommand(all)) flags.prd = PLANS.find((path) => existsSync(join(dir, path)));
    if (!flags.prd && existsSync(join(dir, "PROMPT.md"))) flags.prompt_file = "PROMPT.md";
  }
  const goose = /^goose\b/.test(all.agent ?? "") ? gooseSettings(process.env) : {};
  return { dir, mode: "runner", prompt, flags, defaults: { ...defaults, ...goose } };
}
