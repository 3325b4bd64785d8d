import { existsSync } from "node:fs";
import { join, resolve } from "node:path";
import { InputError } from "../common/errors.ts";
import { pathFrom, pathIn, remove } from "../common/files.ts";
import { fenced, oneLine, plural } from "../common/text.ts";
import { prepare } from "../engine/prepare.ts";
import { PLANNER_KEYS, pick } from "../options/table.ts";
import { adviceOn, planningBrief } from "../plan/format/advice.ts";
import { readFullPlan } from "../plan/format/file.ts";
import { readyStories } from "../plan/format/story.ts";
import { archive } from "../plan/workflow/archive.ts";
import { showCommand } from "../process/shell.ts";
import { keepsStateFile } from "../rules/events.ts";
import { planPath } from "../store/plan-files.ts";
import { currentStatus, runsAround } from "../store/runs.ts";
import { projectDefaults } from "../store/settings.ts";
import { readPromptFile } from "../work/task-text.ts";
import type { Action, Invocation } from "./command.ts";
import { PLANS, startAndWatch } from "./run.ts";
import { print, printJson, warn } from "./terminal.ts";

const CHECKLISTS = ["prd.yaml", "fix_plan.md", "IMPLEMENTATION_PLAN.md"];

export const plan: Action = async (invocation) => {
  const { dir, words, flags } = invocation;
  if (flags.from) return makePlan(invocation, flags.from);
  const name =
    words[0] ?? projectDefaults(dir).prd ?? [...PLANS, ...CHECKLISTS].find((path) => existsSync(join(dir, path)));
  const path = pathIn(dir, name ?? "prd.json");
  return showPlan(words[0] ? path : (copyAtWork(dir, path) ?? path), invocation);
};

/** A run under --worktree marks its progress in its own copy of the plan. */
function copyAtWork(dir: string, path: string): string | undefined {
  const loop = runsAround(dir).find(
    (each) =>
      each.run.worktree &&
      pathIn(each.home, each.settings.prd ?? "") === path &&
      keepsStateFile(currentStatus(each).status),
  );
  if (!loop || !existsSync(planPath(loop))) return undefined;
  warn(`As run ${loop.run.id} has it, in its worktree. For your own file, name it.`);
  return planPath(loop);
}

function showPlan(path: string, { flags }: Invocation): void {
  const found = readFullPlan(path);
  const ready = new Set(readyStories(found));
  const stories = found.stories.filter((story) => !flags.ready || ready.has(story));
  const advice = adviceOn({ ...found, stories }).map((line) => `Warning: ${oneLine(line, 300)}`);
  if (flags.json) {
    advice.forEach(warn);
    printJson(
      stories.map((story) => ({ ...story, flag: undefined, confirmsOnly: undefined, ready: ready.has(story) })),
      2,
    );
    return;
  }
  const passed = found.stories.filter((story) => story.passes).length;
  const lines = stories.map((story) => {
    const waits = !story.passes && !ready.has(story) ? ` (after ${story.dependsOn.join(", ")})` : "";
    return `${story.passes ? "✓" : ready.has(story) ? "○" : "·"} ${oneLine(`${story.id} ${story.title}${waits}`)}`;
  });
  const branch = found.branchName && `, on ${found.branchName}`;
  print(
    oneLine(
      `${found.project || path}: ${passed} of ${plural(found.stories.length, "story", "stories")} passed, ${ready.size} ready${branch}`,
      400,
    ),
  );
  for (const line of [...lines, ...advice]) print(line);
}

/** Making a plan is a loop like any other, whose check is `ralph plan`. */
async function makePlan(invocation: Invocation, from: string): Promise<number> {
  const { dir, words, flags } = invocation;
  const path = resolve(dir, flags.out ?? words[0] ?? "prd.json");
  const name = pathFrom(dir, path);
  if (path === resolve(dir, from))
    throw new InputError(`${from} cannot be both the source and the plan. Name another with --out FILE.`);
  const prompt = `Turn this document into a plan.\n\n${fenced(readPromptFile(dir, from))}\n\n${planningBrief(name)}`;
  const verify = [showCommand({ file: process.execPath, args: [process.argv[1] ?? "", "plan", name] })];
  const defaults = { ...pick(projectDefaults(dir), PLANNER_KEYS), max_iterations: 5 };
  const prepared = await prepare({
    dir,
    mode: "runner",
    prompt,
    flags: { ...pick(flags, PLANNER_KEYS), verify },
    defaults,
  });
  if (existsSync(path)) {
    prepared.notices.push(
      `The earlier ${name} is now in ${archive(path, "plan", { [name.replace(/.*\//, "")]: path })}`,
    );
    remove(path);
  }
  const code = await startAndWatch(prepared, flags);
  if (!code && !flags.json) {
    print("");
    showPlan(path, invocation);
    print(`To work through it: ralph run --prd ${name} --verify "your test command"`);
  }
  return code;
}
