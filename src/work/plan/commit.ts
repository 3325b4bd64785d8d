import { oneLine } from "../../common/text.ts";
import { commitChecked } from "../../gates/commit.ts";
import { git } from "../../git/git.ts";
import { anyPushed, headOf } from "../../git/history.ts";
import { DEFAULT_COMMIT } from "../../options/defaults.ts";
import type { GateResult, StoryRef } from "../../state/events.ts";
import type { Checkout } from "../../store/checkout.ts";
import { fillMessage, isAnythingStaged, stageWork } from "../../workspace/commits/commit.ts";
import { repoOf } from "../../workspace/repo.ts";
import { currentStory } from "./next.ts";

/**
 * Gives a story its one commit, with the user's hooks. If the agent made that commit after `since`,
 * what is left over joins it.
 */
export async function commitStory(checkout: Checkout, story: StoryRef, since: string): Promise<GateResult> {
  const repo = repoOf(checkout);
  const added = await stageWork(checkout, since);
  const message = await fillMessage(checkout.loop, checkout.settings.commit_message ?? DEFAULT_COMMIT, story);
  const log = since === (await headOf(repo)) ? "" : await git(repo, ["log", "--format=%s", `${since}..HEAD`]);
  const ownCommitAt = log.split("\n").findIndex((subject) => isStoryCommit(subject, message, story));
  const committed = ownCommitAt >= 0;
  if (committed && !(await isAnythingStaged(repo))) return added;

  // In a worktree every commit is on the branch already, where other stories build on it.
  const amend = ownCommitAt === 0 && !checkout.name && !(await anyPushed(repo, "HEAD~"));
  const checks = currentStory(checkout)?.verify;
  if (amend) return commitChecked(checkout, undefined, checks);
  return commitChecked(checkout, committed ? `chore: record ${oneLine(story.id)} as passed` : message, checks);
}

function isStoryCommit(subject: string, message: string, { id }: StoryRef): boolean {
  const bare = subject.replace(/[[\]]/g, "");
  return subject === message.split("\n")[0] || (/^feat\b/.test(bare) && `${bare} `.includes(`: ${id} `));
}
