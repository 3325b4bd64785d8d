import { pathFrom, readJson } from "../../common/files.ts";
import { oneLine } from "../../common/text.ts";
import { runForResult } from "../../gates/command.ts";
import { generatedFiles } from "../../gates/load.ts";
import { git, gitList, nulSeparated } from "../../git/git.ts";
import { anyPushed, headOf } from "../../git/history.ts";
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
export async function commitStory(
  loop: Loop,
  story: StoryRef,
  since: string,
  { empty = true } = {},
): Promise<GateResult> {
  const repo = repoOf(loop);
  // As jobs, so that hooks and filters run inside the sandbox.
  const job = async (args: string[], input?: string): Promise<GateResult> => {
    const { code, ...result } = await runForResult(loop, { file: "git", args }, "commit", { input });
    return { kind: "commit", name: "commit", ...result };
  };
  const added = await job(["add", "--all"]);
  if (!added.ok) return added;
  const made = await unwantedFiles(loop);
  // Only new ones: a tracked file that a --junit glob happens to match is the story's.
  const isNew = made.length
    ? await gitList(repo, ["diff-index", "--cached", "-z", "--name-only", "--diff-filter=A", "HEAD"])
    : [];
  const generated = isNew.filter((path) => made.includes(path));
  if (generated.length) {
    await git(repo, ["--literal-pathspecs", "reset", "-q", "--pathspec-from-file=-", "--pathspec-file-nul"], {
      input: nulSeparated(generated),
    });
  }
  const message = commitMessage(loop.settings.commit_message, story);
  const log = since === (await headOf(repo)) ? "" : await git(repo, ["log", "--format=%s", `${since}..HEAD`]);
  const own = log.split("\n").findIndex((subject) => isStoryCommit(subject, message, story));
  if ((own >= 0 || !empty) && !(await git(repo, ["diff-index", "--cached", "--name-only", "HEAD"]))) return added;
  const amend = own === 0 && !(await anyPushed(repo, "HEAD~"));
  const text = own < 0 ? message : `chore: record ${oneLine(story.id)} as passed`;
  const gate = await job(
    ["commit", "--quiet", "--allow-empty", ...(amend ? ["--amend", "--no-edit"] : ["--file=-"])],
    amend ? undefined : text,
  );
  if (!gate.ok) await git(repo, ["reset", "--quiet"]);
  return gate;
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
