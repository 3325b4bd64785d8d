import { dirname, join, resolve } from "node:path";
import { InputError } from "../../common/errors.ts";
import { isInside } from "../../common/files.ts";
import { firstFew, oneLine } from "../../common/text.ts";
import { generatedFiles } from "../../gates/load.ts";
import { gitMaybe } from "../../git/git.ts";
import { dirtyPaths } from "../../git/history.ts";
import type { Repo } from "../../git/repo.ts";
import type { Settings } from "../../options/table.ts";
import type { Mode } from "../../rules/events.ts";
import { progressBeside } from "../../store/plan-files.ts";
import { readFullPlan } from "../format/file.ts";
import type { Plan } from "../format/story.ts";

/** Refuses a plan that cannot start, before anything is changed. */
export async function preflight(dir: string, repo: Repo | undefined, settings: Settings, mode: Mode): Promise<Plan> {
  const path = resolve(dir, settings.prd ?? "");
  const plan = readFullPlan(path);
  if (
    mode === "runner" &&
    !settings.yolo &&
    !settings.verify?.length &&
    !plan.stories.some((story) => story.verify.length)
  ) {
    throw new InputError(
      'This plan has no check, and its agent could run none. Add --verify "your test command", or --yolo to lift its limits.',
    );
  }
  if (settings.story) requireReady(plan, settings.story);
  if (!repo) throw new InputError("A plan commits each story, so it needs git. Type: git init");
  if (!(await gitMaybe(repo, ["var", "GIT_COMMITTER_IDENT"]))) {
    throw new InputError(
      'A plan commits each story, and git does not know who you are. Type: git config user.name "…" && git config user.email "…"',
    );
  }
  const { branchName } = plan;
  if (branchName && (await gitMaybe(repo, ["check-ref-format", "--branch", branchName])) !== branchName) {
    throw new InputError(
      `${path}: "${oneLine(branchName)}" cannot be a branch's name. Change branchName to one like ralph/my-feature.`,
    );
  }
  const reports = await generatedFiles(dir, settings);
  const own = [
    path,
    ...reports,
    progressBeside(path),
    ...[".last-branch", "archive"].map((name) => join(dirname(path), name)),
  ];
  const foreign = (await dirtyPaths(repo)).filter(
    (dirty) => !/(^|\/)tasks\/prd-[^/]*\.md$/.test(dirty) && !own.some((each) => isInside(each, join(repo.top, dirty))),
  );
  if (!foreign.length) return plan;
  const named = oneLine(firstFew(foreign, 5).join(", "), 400);
  throw new InputError(
    `A plan needs the work tree to itself, and there are uncommitted changes: ${named}. If a loop left them, type ralph resume; otherwise commit them, or type: git stash -u`,
  );
}

function requireReady({ stories }: Plan, id: string): void {
  const story = stories.find((each) => each.id === id);
  if (!story) throw new InputError(`The plan has no story ${oneLine(id)}. See its ids with: ralph plan`);
  const open = story.dependsOn.filter((other) => !stories.find((each) => each.id === other)?.passes);
  if (open.length && !story.passes)
    throw new InputError(
      `${oneLine(`${id} depends on ${open.join(", ")}`)}, still open. Finish that first, or leave out --story.`,
    );
}
