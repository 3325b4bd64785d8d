import { pathFrom, readJson } from "../../common/files.ts";
import { oneLine } from "../../common/text.ts";
import { runForResult } from "../../gates/command.ts";
import { generatedFiles } from "../../gates/load.ts";
import { git, gitList } from "../../git/git.ts";
import { anyPushed, headOf, stagePathsFrom } from "../../git/history.ts";
import type { Repo } from "../../git/repo.ts";
import { DEFAULT_COMMIT } from "../../options/defaults.ts";
import type { GateResult, StoryRef } from "../../rules/events.ts";
import type { Loop } from "../../store/loop.ts";
import { repoOf } from "./branch.ts";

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
  if (!added.ok) return added;
  await unstageUnwanted(loop, repo);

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
  if (!result.ok) await git(repo, ["reset", "--quiet"]);
  return result;
}

/** As a job, so that hooks and filters run inside the sandbox. */
async function gitJob(loop: Loop, args: string[], input?: string): Promise<GateResult> {
  const { code, ...result } = await runForResult(loop, { file: "git", args }, "commit", { input });
  return { kind: "commit", name: "commit", ...result };
}

async function unstageUnwanted(loop: Loop, repo: Repo): Promise<void> {
  const unwanted = await unwantedFiles(loop);
  if (!unwanted.length) return;
  // Only new ones: a tracked file that a --junit glob happens to match is the story's.
  const added = await gitList(repo, ["diff-index", "--cached", "-z", "--name-only", "--diff-filter=A", "HEAD"]);
  const staged = added.filter((path) => unwanted.includes(path));
  await stagePathsFrom(repo, "HEAD", staged);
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
