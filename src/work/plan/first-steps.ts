// What must be typed before a plan that has just been made can run.

import { pathFrom, readIfThere } from "../../common/files.ts";
import { unlessRefused } from "../../git/git.ts";
import { headOf } from "../../git/history.ts";
import { absolutePath, toText } from "../../git/paths.ts";
import { findRepo } from "../../git/repo.ts";
import { dirtyPaths } from "../../git/status.ts";
import { quote } from "../../process/shell.ts";
import { isRalphsOwn } from "../../project/file-kinds.ts";
import { lineOf, surveyChecks } from "../../project/survey.ts";
import { runnersIn } from "../../project/test-runners.ts";
import { isPlanNote } from "../../store/plan-files.ts";

/** A plan needs git and a clean tree. `source` is the file that it is made from, which is committed along with it. */
export async function commandForPlan(
  dir: string,
  plan: string,
  source: string,
  hasOwnChecks: boolean,
): Promise<string> {
  const [tests] = surveyChecks(dir).checks.filter(({ purpose }) => purpose === "tests");
  const check = tests ? lineOf(tests) : checkNamedIn(`${readIfThere(source)}\n${readIfThere(plan)}`);
  const verify = check ? ` --verify ${quote(check)}` : hasOwnChecks ? "" : ' --verify "your test command"';
  const run = `ralph run --prd ${quote(pathFrom(dir, plan))}${verify}`;
  const repo = findRepo(dir);
  if (!repo) return `git init && git add -A && git commit --allow-empty -m "Start the project" && ${run}`;
  const dirty = (await dirtyPaths(repo))
    .filter((path) => !isRalphsOwn(toText(path)))
    .map((path) => absolutePath(repo, path));
  const others = dirty.filter((path) => !isPlanNote(dir, plan, path));
  if (!others.length) return run;
  // Other work of the user's is not ours to commit, and a worktree leaves it alone.
  if (others.some((path) => path !== source) && (await unlessRefused(headOf(repo)))) return `${run} --worktree`;
  const files = others.length === 1 ? `-- ${quote(pathFrom(dir, source))}` : "-A";
  return `git add ${files} && git commit -m "Start the plan" && ${run}`;
}

/** A project that is still to be made has only what its idea and its plan say. */
function checkNamedIn(text: string): string | undefined {
  const prose = text.replace(/[`"'.,](?=\s|$)|[`"']/g, " ");
  const ofScript = /\b(npm|pnpm|yarn) (run )?test\b/.exec(prose)?.[0];
  const [direct] = prose.split("\n").flatMap(runnersIn);
  return ofScript ?? (direct && (direct.start.startsWith("uv ") ? direct.start : direct.runner.usual));
}
