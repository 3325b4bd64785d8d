import { InputError } from "../../common/errors.ts";
import { pathFrom, pathIn } from "../../common/files.ts";
import { codeSpan, collapse, oneLine } from "../../common/text.ts";
import { generatedFiles } from "../../gates/load.ts";
import { isBranchName } from "../../git/history.ts";
import { absolutePath, showPaths } from "../../git/paths.ts";
import type { Repo } from "../../git/repo.ts";
import { dirtyPaths } from "../../git/status.ts";
import type { Settings } from "../../options/table.ts";
import { accountOf } from "../../plans/advice.ts";
import { readFullPlan } from "../../plans/file.ts";
import { readyStories, storiesInScope } from "../../plans/order.ts";
import { findStory, mayChangeNothing, type Plan } from "../../plans/story.ts";
import { DRIVERS } from "../../rules/drivers.ts";
import { isPlanNote, progressBeside } from "../../store/plan-files.ts";
import { latestRunIn } from "../../store/runs.ts";
import { ownershipOf } from "../../workspace/ownership/rule.ts";
import { requireIdentity, requireNoOperation } from "../../workspace/repo.ts";
import type { Preview, Start } from "../work.ts";
import { planEvent } from "./accepted.ts";
import { assignStory } from "./assignment.ts";
import { ralphPromptBeside } from "./prompt-beside.ts";
import { requireRestartable } from "./restart.ts";

/** In characters. */
const CHECKS_SHOWN = 1500;

/** Refuses a plan that cannot start, before anything is changed. */
export async function previewPlan({ dir, repo, prompt, settings, mode, flags }: Start): Promise<Preview> {
  const path = pathIn(dir, settings.prd ?? "");
  const plan = readFullPlan(path, pathFrom(dir, path));
  const stories = storiesInScope(plan, settings.story);
  if (settings.story) requireReady(plan, settings.story);
  const checks = stories.flatMap((story) => story.verify);
  if (
    DRIVERS[mode].startsAgents &&
    !settings.yolo &&
    !settings.verify?.length &&
    !plan.stories.some((story) => story.verify.length)
  ) {
    throw new InputError(
      'This plan has no check, and its agent could run none. Add --verify "your test command", or --yolo to lift its limits.',
    );
  }
  const unchecked = stories.find((story) => !story.passes && !mayChangeNothing(story) && !story.verify.length);
  if (settings.proof === "strict" && !settings.verify?.length && unchecked) {
    throw new InputError(
      `--proof strict needs a check, and ${oneLine(unchecked.id)} has none. Add --verify "your test command"`,
    );
  }
  if (!repo)
    throw new InputError(
      "A plan commits each story, so it needs git. Type: git init && git add -A && git commit --allow-empty -m Start",
    );
  await requireIdentity(repo, "A plan commits each story");
  const { branchName } = plan;
  if (branchName && !(await isBranchName(repo, branchName))) {
    throw new InputError(
      `${path}: "${oneLine(branchName)}" cannot be a branch's name. Change branchName to one like ralph/my-feature.`,
    );
  }
  if (flags.restart) await requireRestartable(repo, settings.branch ?? branchName);
  if (!settings.worktree) {
    await requireNoOperation(repo);
    await requireCleanTree(dir, repo, path, await generatedFiles(dir, settings));
  }
  const promptFile = prompt.trim() ? undefined : ralphPromptBeside(dir, settings);
  return {
    about: plan.description || plan.project || prompt || settings.prd,
    found: promptFile ? { prompt_file: promptFile } : {},
    branch: { name: branchName || undefined },
    checks,
    notices: checks.length ? [checksNotice(checks)] : [],
    account: accountOf(plan, pathFrom(dir, path)),
    firstIteration: () => firstIteration(dir, plan, settings, !!(prompt.trim() || settings.prompt_file || promptFile)),
  };
}

/** They come from a file, and are run as the user. */
function checksNotice(checks: string[]): string {
  const listed = [...new Set(checks)].map((check) => codeSpan(collapse(check))).join(", ");
  const rest = listed.length > CHECKS_SHOWN ? " For the rest, type: ralph plan --json" : "";
  return `The plan brings its own checks: ${oneLine(listed, CHECKS_SHOWN)}.${rest}`;
}

function firstIteration(
  dir: string,
  plan: Plan,
  settings: Settings,
  hasUsersPrompt: boolean,
): ReturnType<Preview["firstIteration"]> {
  const events = [planEvent(plan, settings, { branch: plan.branchName, base: "" }, true)];
  const [story] = readyStories(plan, settings.story);
  if (!story) return { events };
  const { prd = "" } = settings;
  const memory = progressBeside(pathIn(dir, prd));
  const paths = { plan: prd, progress: pathFrom(dir, memory), memory };
  return { events, assignment: assignStory(plan, story, { paths, hasUsersPrompt }) };
}

async function requireCleanTree(dir: string, repo: Repo, plan: string, generated: string[]): Promise<void> {
  const earlier = latestRunIn(dir);
  const ownership = earlier && ownershipOf(earlier.main);
  const isOurs = (path: string) => isPlanNote(dir, plan, path) || generated.includes(path);
  const foreign = (await dirtyPaths(repo)).filter(
    (path) => !isOurs(absolutePath(repo, path)) && ownership?.of(path) !== "output",
  );
  if (!foreign.length) return;
  const named = showPaths(foreign, 5);
  throw new InputError(
    `A plan needs the work tree to itself, and there are uncommitted changes: ${named}. If a loop left them, type ralph resume; otherwise commit them, or type: git stash -u`,
  );
}

function requireReady(plan: Plan, id: string): void {
  const { stories } = plan;
  const story = findStory(plan, id);
  if (!story) throw new InputError(`The plan has no story ${oneLine(id)}. See its ids with: ralph plan`);
  const open = story.dependsOn.filter((other) => !stories.find((each) => each.id === other)?.passes);
  if (open.length && !story.passes)
    throw new InputError(
      `${oneLine(`${id} depends on ${open.join(", ")}`)}, still open. Finish that first, or leave out --story.`,
    );
}
