import { resolve } from "node:path";
import { commandOf } from "../agents/call.ts";
import { agentFrom, workersOf } from "../agents/roster.ts";
import { pathFrom } from "../common/files.ts";
import type { Prepared } from "../engine/prepare.ts";
import { composeTask, readPromptFile } from "../engine/task.ts";
import { readyStories } from "../plan/format/story.ts";
import { assignment } from "../plan/workflow/assignment.ts";
import { type Command, quote, type ShellLine, showCommand } from "../process/shell.ts";
import { JOURNAL_VERSION } from "../rules/events.ts";
import { nextPrompt } from "../rules/prompt.ts";
import { apply, firstRun, laneOf } from "../rules/run.ts";
import { progressBeside } from "../store/plan-files.ts";
import { settingLines } from "../views/settings.ts";
import { print } from "./terminal.ts";

/** Shows what `ralph run` would do, from a run that exists only in memory. */
export function dryRun({ dir, repo, prompt, settings, plan, notices }: Prepared): void {
  const at = new Date().toISOString();
  let run = firstRun({
    type: "started",
    at,
    version: JOURNAL_VERSION,
    id: "",
    mode: "runner",
    session: "",
    dir,
    git: !!repo,
    file: "",
    task: "",
    settings,
  });
  const stories = plan?.stories.filter(({ id }) => id === (settings.story ?? id)) ?? [];
  if (plan) run = apply(run, { type: "plan", at, branch: plan.branchName, base: "", stories, fresh: true });
  const story = plan && readyStories(plan).find((each) => stories.includes(each));
  const memory = progressBeside(resolve(dir, settings.prd ?? ""));
  const handed =
    story && assignment(plan, story, { plan: settings.prd ?? "", progress: pathFrom(dir, memory), memory });
  const task = composeTask(settings.prompt_file ? readPromptFile(dir, settings.prompt_file) : "", prompt);

  const place = {
    budget: settings.max_cost || undefined,
    gitDirs: repo ? [repo.gitDir] : [],
    folder: "RUN",
  };
  const shown = (command: Command | ShellLine) => {
    const variables = Object.entries((typeof command !== "string" && command.env) || {}).map(
      ([name, value]) => `${name}=${quote(value)}`,
    );
    return `  ${[settings.sandbox && "bwrap … --", settings.wrap, ...variables, showCommand(command)].filter(Boolean).join(" ")}`;
  };
  print(
    "Settings:",
    ...settingLines(settings, "runner"),
    ...notices,
    "\nCommand:",
    ...workersOf(settings).map((agent) => shown(commandOf(agent, settings, { checks: story?.verify }, place))),
    ...(settings.reviewer
      ? ["\nReviewer:", shown(commandOf(agentFrom(settings.reviewer), settings, { reviewer: true }, place))]
      : []),
    `\nPrompt${settings.verify ? " (if every check passes at the start)" : ""}:`,
    nextPrompt(task, run, laneOf(run, ""), 1, handed),
  );
}
