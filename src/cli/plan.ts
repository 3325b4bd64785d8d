import { existsSync } from "node:fs";
import { join, resolve } from "node:path";
import { builtFile } from "../common/build.ts";
import { InputError } from "../common/errors.ts";
import { pathFrom, pathIn, remove } from "../common/files.ts";
import { fenced, oneLine, plural } from "../common/text.ts";
import { previewStart } from "../engine/preview.ts";
import { PLANNER_KEYS, pick } from "../options/table.ts";
import { accountOf, adviceOn, planningBrief, warningsOn } from "../plans/advice.ts";
import { readFullPlan } from "../plans/file.ts";
import { readyStories, sharingTurn, storiesInScope } from "../plans/order.ts";
import type { Plan, Story } from "../plans/story.ts";
import { labelOf } from "../plans/story.ts";
import { showCommand } from "../process/shell.ts";
import { keepsStateFile } from "../state/events.ts";
import type { Loop } from "../store/loop.ts";
import { planPath } from "../store/plan-files.ts";
import { currentStatus, runsAround } from "../store/runs.ts";
import { projectDefaults } from "../store/settings.ts";
import { planAt } from "../work/plan/accepted.ts";
import { archive } from "../work/plan/archive.ts";
import { commandForPlan } from "../work/plan/first-steps.ts";
import { readPromptFile } from "../work/task-text.ts";
import type { Action, Invocation } from "./command.ts";
import { PLANS, startAndWatch } from "./run.ts";
import { print, printJson, warn } from "./terminal.ts";

const CHECKLISTS = ["prd.yaml", "fix_plan.md", "IMPLEMENTATION_PLAN.md"];
const JSON_FIELDS: (keyof Story)[] = [
  "id",
  "aliases",
  "title",
  "description",
  "acceptanceCriteria",
  "priority",
  "passes",
  "notes",
  "dependsOn",
  "verify",
];

export const plan: Action = async (invocation) => {
  const { dir, words, flags } = invocation;
  if (flags.from) return makePlan(invocation, flags.from);
  const name =
    words[0] ?? projectDefaults(dir).prd ?? [...PLANS, ...CHECKLISTS].find((path) => existsSync(join(dir, path)));
  const path = pathIn(dir, name ?? "prd.json");
  const loop = words[0] ? undefined : runWithCopyOf(dir, path);
  if (!loop) return showPlan(readFullPlan(path, pathFrom(dir, path)), path, invocation);
  warn(`As run ${loop.run.id} has it, in its worktree. For your own file, name it.`);
  return showPlan(planAt(loop, planPath(loop)), planPath(loop), invocation);
};

/** A run under --worktree marks its progress in its own copy of the plan. */
function runWithCopyOf(dir: string, path: string): Loop | undefined {
  const loop = runsAround(dir).find(
    (each) =>
      each.run.worktree &&
      pathIn(each.home, each.settings.prd ?? "") === path &&
      keepsStateFile(currentStatus(each).status),
  );
  return loop && existsSync(planPath(loop)) ? loop : undefined;
}

function showPlan(found: Plan, path: string, { dir, flags }: Invocation): void {
  const name = pathFrom(dir, path);
  const ready = new Set(sharingTurn(readyStories(found)));
  const stories = found.stories.filter((story) => !flags.ready || ready.has(story));
  const advice = adviceOn({ ...found, stories }).map((line) => `Warning: ${oneLine(line, 300)}`);
  if (flags.json) {
    [...warningsOn(found, name), ...advice].forEach(warn);
    printJson(
      stories.map((story) => storyJson(story, ready.has(story))),
      2,
    );
    return;
  }
  const wanted = storiesInScope(found);
  const passed = wanted.filter((story) => story.passes).length;
  const counts = `${passed} of ${plural(wanted.length, "story", "stories")} passed, ${ready.size} ready`;
  const labels = new Map(found.stories.map((story) => [story.id, labelOf(story)]));
  const line = (story: Story) => {
    const after = story.dependsOn.map((id) => labels.get(id)).join(", ");
    const waits = !story.passes && !ready.has(story) && after ? ` (after ${after})` : "";
    return `${story.passes ? "✓" : ready.has(story) ? "○" : "·"} ${oneLine(`${story.id} ${story.title}${waits}`)}`;
  };
  print(oneLine(`${found.project || path}: ${counts}${found.branchName && `, on ${found.branchName}`}`, 400));
  for (const each of [...stories.filter(({ leftOut }) => !leftOut).map(line), ...accountOf(found, name), ...advice])
    print(each);
}

function storyJson(story: Story, ready: boolean): object {
  const fields = JSON_FIELDS.map((field) => [field, story[field]]);
  return { ...Object.fromEntries(fields), ready, skipped: story.leftOut };
}

/** Making a plan is a loop like any other, whose check is `ralph plan`. */
async function makePlan(invocation: Invocation, from: string): Promise<number> {
  const { dir, words, flags } = invocation;
  const path = resolve(dir, flags.out ?? words[0] ?? "prd.json");
  const name = pathFrom(dir, path);
  if (path === resolve(dir, from))
    throw new InputError(`${from} cannot be both the source and the plan. Name another with --out FILE.`);
  const prompt = `Turn this document into a plan.\n\n${fenced(readPromptFile(dir, from))}\n\n${planningBrief(name)}`;
  const verify = [showCommand({ file: process.execPath, args: [builtFile("ralph.cjs"), "plan", name] })];
  const defaults = { ...pick(projectDefaults(dir), PLANNER_KEYS), max_iterations: 5, proof: "off" as const };
  const prepared = await previewStart({
    dir,
    mode: "runner",
    prompt,
    flags: { ...pick(flags, PLANNER_KEYS), verify },
    defaults,
    makesPlan: true,
  });
  prepared.about = `Make a plan from ${from}`;
  if (existsSync(path)) {
    prepared.notices.push(
      `The earlier ${name} is now in ${archive(path, "plan", { [name.replace(/.*\//, "")]: path })}`,
    );
    remove(path);
  }
  const code = await startAndWatch(prepared, flags);
  if (!code && !flags.json) {
    print("");
    const made = readFullPlan(path, name);
    showPlan(made, path, invocation);
    const hasOwnChecks = made.stories.some((story) => story.verify.length);
    print(`To work through it: ${await commandForPlan(dir, path, resolve(dir, from), hasOwnChecks)}`);
  }
  return code;
}
