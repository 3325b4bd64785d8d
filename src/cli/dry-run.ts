import { showPermissions } from "../agents/allowed.ts";
import { type Ask, commandOf } from "../agents/call.ts";
import { permissionsIn } from "../agents/permissions.ts";
import { type Agent, agentFrom, workersOf } from "../agents/roster.ts";
import type { StartPreview } from "../engine/preview.ts";
import { type Command, quote, type ShellLine, showCommand } from "../process/shell.ts";
import { versionOf } from "../process/version.ts";
import { nextPrompt } from "../rules/footer.ts";
import { JOURNAL_VERSION } from "../state/events.ts";
import { apply, firstRun, laneOf } from "../state/run.ts";
import { textOf } from "../store/told.ts";
import { settingLines } from "../views/settings.ts";
import { composeTask, readPromptFile } from "../work/task-text.ts";
import { print } from "./terminal.ts";

/** Shows what `ralph run` would do, from a run that exists only in memory. */
export async function dryRun({ dir, repo, prompt, settings, preview, worktree, notices }: StartPreview): Promise<void> {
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
  const { events, assignment = { checks: [] } } = preview.firstIteration();
  for (const event of events) run = apply(run, { ...event, at });
  const { defaultTask = "" } = assignment;
  const task =
    composeTask(settings.prompt_file ? readPromptFile(dir, settings.prompt_file) : "", prompt) || defaultTask;

  const place = {
    budget: settings.max_cost || undefined,
    gitDirs: repo ? [repo.gitDir] : [],
    folder: "RUN",
  };
  const permissions = settings.yolo ? undefined : permissionsIn(dir, place.folder, run, assignment.checks);
  const shown = (command: Command | ShellLine) => {
    const variables = Object.entries((typeof command !== "string" && command.env) || {}).map(
      ([name, value]) => `${name}=${quote(value)}`,
    );
    return `  ${[settings.sandbox && "bwrap … --", settings.wrap, ...variables, showCommand(command)].filter(Boolean).join(" ")}`;
  };
  const commandLine = async (agent: Agent, ask: Omit<Ask, "prompt">) => {
    const version = agent.adapter?.needsVersion ? await versionOf(agent.name, dir) : undefined;
    return shown(commandOf(agent, settings, ask, { ...place, version }));
  };
  print(
    "Settings:",
    ...settingLines(settings),
    ...(worktree ? [`It would work on the branch ${worktree.branch}, in a worktree of its own.`] : []),
    ...notices.map(textOf),
    ...(preview.account ?? []),
    "\nCommand:",
    ...(await Promise.all(workersOf(settings).map((agent) => commandLine(agent, { permissions })))),
    ...(settings.reviewer ? ["\nReviewer:", await commandLine(agentFrom(settings.reviewer), { reviewer: true })] : []),
    `\nPrompt${settings.verify ? " (if every check passes at the start)" : ""}:`,
    nextPrompt(task, run, laneOf(run, ""), 1, assignment, permissions && showPermissions(permissions)),
  );
}
