import { existsSync, statSync } from "node:fs";
import { join, resolve } from "node:path";
import { gooseSettings } from "../agents/goose.ts";
import { InputError, orUndefined } from "../common/errors.ts";
import type { Issue } from "../delivery/github/issue.ts";
import { runLoop, runnerDriver } from "../drivers/terminal/run.ts";
import type { Request, StartPreview } from "../engine/preview.ts";
import { previewStart } from "../engine/preview.ts";
import { start } from "../engine/start.ts";
import { setFlag } from "../options/flags.ts";
import type { Flags } from "../options/table.ts";
import { scoreCommand } from "../options/table.ts";
import { isCiOpen } from "../state/ci.ts";
import { type Event, EXIT_CODES } from "../state/events.ts";
import { holdoutKey, saveHoldout } from "../store/holdouts.ts";
import type { Loop } from "../store/loop.ts";
import { currentStatus } from "../store/runs.ts";
import { projectDefaults } from "../store/settings.ts";
import { banner } from "../views/banner.ts";
import { LiveView } from "../views/live.ts";
import { summary } from "../views/summary.ts";
import type { Action, Invocation } from "./command.ts";
import { detach, handedOver, isDetached, reportStarted } from "./detach.ts";
import { dryRun } from "./dry-run.ts";
import { acceptedIssue } from "./issue.ts";
import { print, printJson, screen } from "./terminal.ts";

export const PLANS = ["prd.json", "scripts/ralph/prd.json"];

export const run: Action = async (invocation) => {
  const { flags } = invocation;
  const issue = isDetached ? await handedOver<Issue | string>() : await acceptedIssue(invocation);
  if (flags.detach && !flags.dry_run && !isDetached) return detach(flags, issue);
  const prepared = await previewStart({ ...requestFrom({ ...invocation, flags: withHoldoutsHidden(flags) }), issue });
  if (flags.dry_run) return dryRun(prepared);
  return startAndWatch(prepared, flags);
};

export async function startAndWatch(prepared: StartPreview, flags: Flags): Promise<number> {
  const loop = await start(prepared, runnerDriver());
  return watch(loop, flags, loop.events());
}

export async function watch(loop: Loop, flags: Flags, earlier: Event[]): Promise<number> {
  if (!isDetached) process.stdout.on("error", () => loop.halt({ status: "paused", reason: "its terminal was closed" }));
  const view = flags.json ? undefined : new LiveView(loop, screen);
  const show = (event: Event) => (view ? view.event(event) : printJson(event));
  if (view && loop.run.status === "running") {
    const [heading = "", ...settings] = banner(loop);
    print({ text: heading, tone: "heading" }, ...settings);
  }
  earlier.forEach(show);
  loop.journal.listeners.push(show);
  const isLong = (event: Event) =>
    event.type === "iteration-started" || (event.type === "ci" && event.state === "waiting");
  if (isDetached) loop.journal.listeners.push((event) => isLong(event) && reportStarted(loop.run.id));
  loop.onActivity = (activity) => view?.activity(activity);
  await runLoop(loop, flags).finally(() => view?.close());
  if (view) print("", ...summary(loop, "runner"));
  const { status, signal } = isCiOpen(loop.run) ? currentStatus(loop) : loop.run;
  return signal === "SIGINT" ? 130 : EXIT_CODES[status === "running" ? "paused" : status];
}

/** From here on, a holdout is known only by its key. */
export function withHoldoutsHidden(flags: Flags): Flags {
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
