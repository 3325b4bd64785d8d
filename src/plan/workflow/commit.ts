import { pathFrom, readJson } from "../../common/files.ts";
import { oneLine } from "../../common/text.ts";
import { generatedFiles } from "../../gates/load.ts";
import { commitsIn, localCommits } from "../../git/commits.ts";
import { git, gitList } from "../../git/git.ts";
import { anyPushed, headOf, stagePathsFrom } from "../../git/history.ts";
import type { Repo } from "../../git/repo.ts";
import { rawFrom } from "../../git/snapshot.ts";
import { DEFAULT_COMMIT } from "../../options/defaults.ts";
import type { GateResult, StoryRef } from "../../rules/events.ts";
import type { Loop } from "../../store/loop.ts";
import { paperTest } from "../../store/plan-files.ts";
import { reportWithheld, withheldIn } from "../../workspace/withheld.ts";
import { gitJob, notTheStorys, requireCommitsWork } from "./git-job.ts";
import { repoOf } from "./repo.ts";

function commitMessage(template: string | undefined, { id, title }: StoryRef): string {
  return (template ?? DEFAULT_COMMIT).replace(/[[{](?:story )?(id|title)[\]}]/gi, (_all, name: string) =>
    oneLine(/id/i.test(name) ? id : title, 120),
  );
}

/**
 * Gives a story its one commit, with the user's hooks. If the agent made that commit after `since`,
 * what is left over joins it.
 */
export async function commitStory(loop: Loop, story: StoryRef, since: string): Promise<GateResult> {
  const repo = repoOf(loop);
  const added = await gitJob(loop, ["add", "--all"]);
  if (!added.ok) throw notTheStorys("git add", added, "Mend that");
  await unstageUnwanted(loop, repo, since);

  const message = commitMessage(loop.settings.commit_message, story);
  const log = since === (await headOf(repo)) ? "" : await git(repo, ["log", "--format=%s", `${since}..HEAD`]);
  const ownCommitAt = log.split("\n").findIndex((subject) => isStoryCommit(subject, message, story));
  const committed = ownCommitAt >= 0;
  if (committed && !(await git(repo, ["diff-index", "--cached", "--name-only", "HEAD"]))) return added;

  // In a worktree every commit is on the branch already, where other stories build on it.
  const amend = ownCommitAt === 0 && !loop.laneName && !(await anyPushed(repo, "HEAD~"));
  const commit = ["commit", "--quiet", "--allow-empty"];
  const text = committed ? `chore: record ${oneLine(story.id)} as passed` : message;
  const result = amend
    ? await gitJob(loop, [...commit, "--amend", "--no-edit"])
    : await gitJob(loop, [...commit, "--file=-"], text);
  if (result.ok) return result;
  await git(repo, ["reset", "--quiet"]);
  await requireCommitsWork(loop, amend ? undefined : text);
  return result;
}

/** Takes what is no part of a story out of the index again. Only new files: a tracked one is the story's. */
async function unstageUnwanted(loop: Loop, repo: Repo, since: string): Promise<void> {
  const args = ["diff-index", "--cached", "-z", "--name-only", "--diff-filter=A", since];
  const added = await gitList(repo, args, { encoding: "latin1" });
  const isWithheld = withheldIn(loop);
  const isPaper = paperTest(loop);
  const generated = new Set((await unwantedFiles(loop)).map(rawFrom));
  const withheld = added.filter((path) => isWithheld(path) && !isPaper(path));
  // One that came in with a remote's commit is not ours to delete.
  const arrived = withheld.length ? await addedByOthers(repo, since) : new Set();
  const unwanted = [...withheld, ...added.filter((path) => generated.has(path))].filter((path) => !arrived.has(path));
  reportWithheld(
    loop,
    withheld.filter((path) => !arrived.has(path)),
  );
  await stagePathsFrom(repo, since, unwanted, "latin1");
}

async function addedByOthers(repo: Repo, since: string): Promise<Set<string>> {
  const own = new Set((await localCommits(repo, `${since}..HEAD`)).map(({ id }) => id));
  const others = (await commitsIn(repo, `${since}..HEAD`)).filter(({ id }) => !own.has(id));
  const input = others.map(({ id }) => `${id}\n`).join("");
  const args = ["diff-tree", "--stdin", "--no-commit-id", "-r", "-z", "--name-only", "--diff-filter=A"];
  return new Set(await gitList(repo, args, { input, encoding: "latin1" }));
}

function isStoryCommit(subject: string, message: string, { id }: StoryRef): boolean {
  const bare = subject.replace(/[[\]]/g, "");
  return subject === message.split("\n")[0] || (/^feat\b/.test(bare) && `${bare} `.includes(`: ${id} `));
}

/** Reports, and what --setup made, are no part of a story. */
async function unwantedFiles(loop: Loop): Promise<string[]> {
  const reports = await generatedFiles(loop.dir, loop.settings);
  return [
    ...reports.map((path) => pathFrom(repoOf(loop).top, path)).filter((path) => !path.startsWith("..")),
    ...(readJson<string[]>(loop.path("setup.json")) ?? []),
  ];
}
