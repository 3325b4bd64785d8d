import { readFileSync } from "node:fs";
import { decode } from "../../common/encoding.ts";
import { InputError, orUndefined } from "../../common/errors.ts";
import { writeAtomic } from "../../common/files.ts";
import { timestamp } from "../../common/units.ts";
import { commitsIn } from "../../git/commits.ts";
import { git, gitMaybe } from "../../git/git.ts";
import { currentBranch, fileAt, freeBranch, headOf, isAncestor, tipOf } from "../../git/history.ts";
import { planHeadMove } from "../../git/move-head.ts";
import { gitPathOf } from "../../git/paths.ts";
import type { Repo } from "../../git/repo.ts";
import { dirtyPaths } from "../../git/status.ts";
import { differences } from "../../git/trees.ts";
import { parsePlan, writePlan } from "../../plans/file.ts";
import { withFlags } from "../../plans/marks.ts";
import type { Checkout } from "../../store/checkout.ts";
import type { Loop } from "../../store/loop.ts";
import { planPath } from "../../store/plan-files.ts";
import { runsAround } from "../../store/runs.ts";
import { planFiles, takeBack } from "../../workspace/takeback.ts";
import { planAt, readingOf } from "./accepted.ts";

export async function requireRestartable(repo: Repo, branch: string): Promise<void> {
  if (!branch) {
    throw new InputError("--restart archives the plan's branch, and this plan has no branchName. Leave out --restart.");
  }
  const remoteDefaults = await git(repo, ["for-each-ref", "--format=%(symref:lstrip=3)", "refs/remotes/*/HEAD"]);
  if (!["main", "master", "trunk", "develop", ...remoteDefaults.split("\n")].includes(branch)) return;
  throw new InputError(
    `--restart would rename ${branch}. Give the plan a branch of its own, like "branchName": "ralph/my-feature".`,
  );
}

/** For --restart: gives the plan's branch another name, and begins it again where it was cut. */
export async function archiveBranch(checkout: Checkout, repo: Repo, name: string): Promise<void> {
  const current = await currentBranch(repo);
  const cut = await forkPoint(checkout, repo, name);
  // From another branch that has all that it was cut from, it begins there, with whatever is newer.
  const base = current !== name && (await isAncestor(repo, cut, "HEAD")) ? undefined : cut;
  const head = await headOf(repo);
  const archived = await freeBranch(repo, `archive/${name}-${timestamp()}`);
  await git(repo, ["branch", "-m", name, archived]);
  checkout.loop.undoSteps?.push(() => git(repo, ["branch", "-M", archived, name]));
  checkout.notice(`The old branch is now ${archived}`);
  if (!base) return;

  // The plan, and whatever is uncommitted, come along as they are.
  const carried = new Set([gitPathOf(repo, planPath(checkout.loop)), ...(await dirtyPaths(repo))]);
  const changed = await differences(repo, head, base);
  const plan = readFileSync(planPath(checkout.loop));
  const files = await planFiles(checkout, repo, base, { only: (path) => changed.has(path) && !carried.has(path) });
  await git(repo, ["branch", "--no-track", name, base]);
  await takeBack(checkout, { files, head: await planHeadMove(repo, name, base) });
  checkout.loop.undoSteps?.push(async () => {
    const isOurs = await differences(repo, files.from, files.to);
    const back = await planFiles(checkout, repo, files.from, { only: (path) => isOurs.has(path) });
    await takeBack(checkout, {
      files: back,
      head: await planHeadMove(repo, current === name ? archived : current, head),
    });
    writeAtomic(planPath(checkout.loop), plan);
  });
  await reopenStories(checkout.loop, repo, base);
}

/** Today's plan, with the flags as they were in a commit. */
async function reopenStories(loop: Loop, repo: Repo, commit: string): Promise<void> {
  const path = planPath(loop);
  const bytes = await fileAt(repo, commit, gitPathOf(repo, path));
  const original = bytes && orUndefined(() => parsePlan(decode(bytes).text, path, readingOf(loop)));
  const passedThen = new Set(original?.stories.filter((story) => story.passes).map((story) => story.id));
  const plan = planAt(loop, path);
  const reopened = plan.stories.filter((story) => story.passes && !passedThen.has(story.id));
  writePlan(path, withFlags(plan, new Map(reopened.map((story) => [story.id, { passes: false }]))));
}

async function forkPoint(checkout: Checkout, repo: Repo, name: string): Promise<string> {
  const ref = `refs/heads/${name}`;
  const reflog = await gitMaybe(repo, ["log", "--walk-reflogs", "--no-show-signature", "--format=%H %gs", ref, "--"]);
  const creation = /^(\w+) branch: Created from (.*)/m.exec(reflog ?? "");
  const isCheckout = !!creation?.[2]?.endsWith(`/${name}`);
  const created = isCheckout ? undefined : creation?.[1];
  // In a clone the reflog does not say, so the nearest commit that another branch shares is taken.
  const ours = [name, "archive/*", "ralph-blocked/*"].map((pattern) => `--exclude=${pattern}`);
  const own = await commitsIn(
    repo,
    "--first-parent",
    ref,
    "--not",
    ...ours,
    "--branches",
    `--exclude=*/${name}`,
    "--remotes",
  );
  const shared = own.length ? own.at(-1)?.parents[0] : undefined;
  const recorded = runsAround(checkout.dir).findLast((other) => other.run.plan?.branch === name)?.run.plan?.base;
  const found = created ?? shared ?? recorded ?? (own.length ? undefined : await tipOf(repo, name));
  if (found) return found;
  throw new InputError(`--restart cannot tell where ${name} began. Switch to the branch to begin from, and try again.`);
}
