import { pathFrom, readJson } from "../common/files.ts";
import { oneLine } from "../common/text.ts";
import { generatedFiles } from "../gates/load.ts";
import { commitsIn, localCommits } from "../git/commits.ts";
import { git, gitPaths } from "../git/git.ts";
import { currentBranch, isAncestor, stagePathsFrom } from "../git/history.ts";
import type { GitPath } from "../git/paths.ts";
import { toGitPath } from "../git/paths.ts";
import type { Repo } from "../git/repo.ts";
import type { GateResult, StoryRef } from "../rules/events.ts";
import { branchOf } from "../rules/run.ts";
import type { Loop } from "../store/loop.ts";
import { paperTest } from "../store/plan-files.ts";
import { reportWithheld, withheldIn } from "../workspace/withheld.ts";
import { gitJob, notTheWorksFault, requireCommitsWork } from "./git-job.ts";
import { nestedRepositoryFault } from "./nested.ts";
import { repoOf } from "./repo.ts";

export function fillMessage(template: string, { id, title }: StoryRef): string {
  return template.replace(/[[{](?:story )?(id|title)[\]}]/gi, (_all, name: string) =>
    oneLine(/id/i.test(name) ? id : title, 120),
  );
}

/** Stages all that has been done since a commit. */
export async function stageWork(loop: Loop, since: string): Promise<GateResult> {
  const added = await gitJob(loop, ["add", "--all"]);
  if (!added.ok) throw notTheWorksFault("git add", added, "Mend that");
  await unstageUnwanted(loop, repoOf(loop), since);
  return added;
}

export async function isAnythingStaged(repo: Repo): Promise<boolean> {
  return !!(await git(repo, ["diff-index", "--cached", "--name-only", "HEAD"]));
}

/** With the user's hooks. With no message, it joins the last commit. */
export async function commitStaged(loop: Loop, message?: string): Promise<GateResult> {
  const how = message === undefined ? ["--amend", "--no-edit"] : ["--file=-"];
  const result = await gitJob(loop, ["commit", "--quiet", "--allow-empty", ...how], message);
  if (result.ok) return result;
  await git(repoOf(loop), ["reset", "--quiet"]);
  await requireCommitsWork(loop, message);
  return result;
}

/**
 * Why the work cannot be committed on the run's branch, if it cannot. An agent may have switched branch all the same,
 * and its work is brought home if it only added to ours.
 */
export async function returnToBranch(loop: Loop, since: string): Promise<GateResult | undefined> {
  const repo = repoOf(loop);
  const branch = branchOf(loop.run);
  const nested = await nestedRepositoryFault(loop, since);
  if (nested || !branch || (await currentBranch(repo)) === branch) return nested;
  if (!(await isAncestor(repo, `refs/heads/${branch}`, "HEAD"))) {
    const summary = `the work must be on the branch ${branch}. Switch back to it`;
    return { kind: "commit", name: "commit", ok: false, summary };
  }
  await git(repo, ["update-ref", `refs/heads/${branch}`, "HEAD"]);
  await git(repo, ["symbolic-ref", "HEAD", `refs/heads/${branch}`]);
  return undefined;
}

/** Takes what is no part of the work out of the index again. Only new files: a tracked one is the agent's. */
async function unstageUnwanted(loop: Loop, repo: Repo, since: string): Promise<void> {
  const args = ["diff-index", "--cached", "-z", "--name-only", "--diff-filter=A", since];
  const added = await gitPaths(repo, args);
  const isWithheld = withheldIn(loop);
  const isPaper = paperTest(loop);
  const generated = new Set(await unwantedFiles(loop));
  const withheld = added.filter((path) => isWithheld(path) && !isPaper(path));
  // One that came in with a remote's commit is not ours to delete.
  const arrived = withheld.length ? await addedByOthers(repo, since) : new Set();
  const unwanted = [...withheld, ...added.filter((path) => generated.has(path))].filter((path) => !arrived.has(path));
  reportWithheld(
    loop,
    withheld.filter((path) => !arrived.has(path)),
  );
  await stagePathsFrom(repo, since, unwanted);
}

async function addedByOthers(repo: Repo, since: string): Promise<Set<GitPath>> {
  const own = new Set((await localCommits(repo, `${since}..HEAD`)).map(({ id }) => id));
  const others = (await commitsIn(repo, `${since}..HEAD`)).filter(({ id }) => !own.has(id));
  const input = others.map(({ id }) => `${id}\n`).join("");
  const args = ["diff-tree", "--stdin", "--no-commit-id", "-r", "-z", "--name-only", "--diff-filter=A"];
  return new Set(await gitPaths(repo, args, { input }));
}

/** Reports, and what --setup made, are no part of the work. */
export async function unwantedFiles(loop: Loop): Promise<GitPath[]> {
  const reports = await generatedFiles(loop.dir, loop.settings);
  return [
    ...reports.map((path) => pathFrom(repoOf(loop).top, path)).filter((path) => !path.startsWith("..")),
    ...(readJson<string[]>(loop.path("setup.json")) ?? []),
  ].map(toGitPath);
}
