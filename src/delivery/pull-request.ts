import { join, resolve } from "node:path";
import * as z from "zod/mini";
import { messageOf } from "../common/errors.ts";
import { listFolder } from "../common/files.ts";
import { clip, firstFew, oneLine } from "../common/text.ts";
import { showCommit } from "../git/commits.ts";
import { gitMaybe } from "../git/git.ts";
import { isAncestor, tipOf } from "../git/history.ts";
import type { Repo } from "../git/repo.ts";
import { findRepo } from "../git/repo.ts";
import { quote } from "../process/shell.ts";
import { canGoOn } from "../rules/endings.ts";
import { isBlockedByCi, isCiOpen } from "../state/ci.ts";
import { baseCommitOf, branchOf } from "../state/run.ts";
import type { Loop } from "../store/loop.ts";
import { openDoubts, reviewOf } from "../views/criteria.ts";
import { reportMarkdown } from "../views/report/markdown.ts";
import { reportOf } from "../views/report/report.ts";
import { ask, readAnswer } from "./ask-remote.ts";
import { addressIn } from "./github/api.ts";
import { apiOf, readPull, whyClosed } from "./github/pull.ts";
import { findLeak } from "./leaks.ts";
import type { PushTarget } from "./push-target.ts";
import { findPushTarget, outgoingCommits } from "./push-target.ts";

const LONGEST_BODY = 60_000;
const MOST_LISTED = 10;

const OPEN_REQUEST = z.object({
  number: z.number(),
  url: z.string(),
  isDraft: z.boolean(),
  isCrossRepository: z.optional(z.boolean()),
  // A fork that has been deleted has no owner.
  headRepositoryOwner: z.nullish(z.object({ login: z.string() })),
});

/** Refuses a --pr that cannot work, and says what it would publish. `base` is the commit that the work begins from. */
export async function previewPullRequest(
  dir: string,
  repo: Repo | undefined,
  branch: string | undefined,
  base?: string,
): Promise<string[]> {
  const pushTarget = await findPushTarget(dir, repo, branch);
  const carried = await carriedCommits(pushTarget, base);
  return [
    `At the end the branch is pushed to ${pushTarget.remote}, and its pull request goes to ${pushTarget.target}.`,
    ...(carried.length
      ? [`${pushTarget.remote} lacks commits that the work begins from, and will get them too: ${carried.join("; ")}`]
      : []),
  ];
}

/** Pushes the run's branch, and opens or updates its pull request. The result is journalled, be it a failure. */
export async function pushAndOpen(loop: Loop): Promise<void> {
  try {
    // A follow-up that no person asked for must not bring back what a person has closed.
    const closed = loop.run.resumedBy === "ci" && whyClosed(await readPull(apiOf(loop)));
    if (closed) throw new Error(`nothing more was pushed, since ${closed}`);
    // Its own limits, since the run's are over.
    const pushTarget = await findPushTarget(loop.home, findRepo(loop.home), branchOf(loop.run));
    const base = await baseOf(loop, pushTarget);
    const { repo, branch, remote } = pushTarget;
    if (await isAncestor(repo, await tipOf(repo, branch), `refs/remotes/${remote}/${base}`))
      return loop.record({ type: "published", problem: `${branch} has nothing that ${base} lacks`, isEmpty: true });
    const carried = await carriedCommits(pushTarget, baseCommitOf(loop.run));
    await push(loop, pushTarget);
    loop.record({ type: "published", ...(await createOrUpdate(loop, pushTarget, base)), carried });
  } catch (error) {
    loop.record({ type: "published", problem: messageOf(error) });
  }
}

/** Brings the text of the pull request, and whether it is a draft, up to date. */
export async function updateRequest(loop: Loop): Promise<void> {
  try {
    const pushTarget = await findPushTarget(loop.home, findRepo(loop.home), branchOf(loop.run));
    const updated = await update(loop, pushTarget, await describeWork(loop, pushTarget));
    if (updated) loop.record({ type: "published", ...updated, carried: loop.run.published?.carried });
  } catch (error) {
    loop.notice(`The pull request was not updated: ${messageOf(error)}`);
  }
}

async function carriedCommits(pushTarget: PushTarget, base?: string): Promise<string[]> {
  return base ? firstFew((await outgoingCommits(pushTarget, base)).map(showCommit), MOST_LISTED) : [];
}

async function push(loop: Loop, pushTarget: PushTarget): Promise<void> {
  const { repo, branch, remote, pushUrl } = pushTarget;
  const { settings, home } = loop;
  const byHand = `git push ${quote(remote)} ${quote(branch)}`;
  const leak = await findLeak(loop, pushTarget);
  if (leak) {
    const commit = leak.commit.slice(0, 7);
    const place = loop.run.worktree && loop.main.repo ? `-C ${quote(loop.main.repo.top)} ` : "";
    const rebase = `git ${place}rebase -i ${commit}~ ${quote(branch)}`;
    throw new Error(
      `nothing was pushed, since commit ${commit} has ${leak.what}. Take it out of that commit: ${rebase}. If it is no secret, push all the same: ${byHand}`,
    );
  }
  // The hook must see the run's files, but a remote's relative path leads from the user's.
  const moved = pushUrl.startsWith(".") ? ["-c", `url.${resolve(repo.top, pushUrl)}.insteadOf=${pushUrl}`] : [];
  const run = (cwd: string, args: string[]) => ask(cwd, "git", [...moved, ...args], `To push by hand: ${byHand}`);
  // A pre-push hook may run the agent's code, which must not leave its confinement. LFS sends its objects from that hook.
  const isConfined = settings.sandbox || settings.wrap;
  if (isConfined && listFolder(join(repo.common, "lfs", "objects")).length)
    await run(home, ["lfs", "push", remote, branch]);
  const flags = ["--quiet", "--no-follow-tags", ...(isConfined ? ["--no-verify"] : [])];
  await run(loop.main.repo?.top ?? home, ["push", ...flags, "--", remote, `refs/heads/${branch}:refs/heads/${branch}`]);
}

interface Description {
  title: string;
  body: string;
  draft: boolean;
}

interface Published {
  url: string;
  draft: boolean;
}

async function describeWork(loop: Loop, { target }: PushTarget): Promise<Description> {
  const { run } = loop;
  const report = await reportOf(loop);
  const issue = run.issue && addressIn(run.issue.url, "issues");
  const repository = `${issue?.owner}/${issue?.name}`;
  const closes = issue
    ? `\nCloses ${repository.toLowerCase() === target.toLowerCase() ? "" : repository}#${issue.number}\n`
    : "";
  return {
    title: report.title ?? oneLine(report.run.task, 100),
    body: clip(reportMarkdown(report), LONGEST_BODY) + closes,
    draft: canGoOn(run) || isBlockedByCi(run) || openDoubts(run, reviewOf(loop)).length > 0,
  };
}

async function createOrUpdate(loop: Loop, pushTarget: PushTarget, base: string): Promise<Published> {
  const { branch, pusher, isFork } = pushTarget;
  const description = await describeWork(loop, pushTarget);
  const updated = await update(loop, pushTarget, description);
  if (updated) return updated;
  const { title, body, draft } = description;
  const about = ["--head", isFork ? `${pusher}:${branch}` : branch, "--base", base, `--title=${title}`];
  const printed = await gh(
    loop,
    pushTarget,
    ["pr", "create", ...about, "--body-file", "-", ...(draft ? ["--draft"] : [])],
    body,
  );
  return { url: printed.trim().split("\n").at(-1) ?? "", draft };
}

/** Undefined if no pull request is open. */
async function update(
  loop: Loop,
  pushTarget: PushTarget,
  { body, draft }: Description,
): Promise<Published | undefined> {
  const { branch, pusher, isFork } = pushTarget;
  const call = (args: string[], input?: string) => gh(loop, pushTarget, args, input);
  const fields = "number,url,isDraft,isCrossRepository,headRepositoryOwner";
  const listed = await call(["pr", "list", "--head", branch, "--limit", "200", "--json", fields]);
  // Anybody's fork may have a branch of this name.
  const isOurs = (request: z.infer<typeof OPEN_REQUEST>) =>
    request.headRepositoryOwner?.login === pusher && (isFork || !request.isCrossRepository);
  const open = readAnswer(listed, z.array(OPEN_REQUEST)).find(isOurs);
  if (!open) return undefined;
  // Older versions of gh pr edit ask for a field that GitHub has dropped.
  await call(["pr", "edit", String(open.number), "--body-file", "-"], body).catch(() =>
    call(["api", "--method", "PATCH", `repos/{owner}/{repo}/pulls/${open.number}`, "--field", "body=@-"], body),
  );
  // A draft is not ready before CI has spoken.
  const isDraft = draft || (open.isDraft && isCiOpen(loop.run));
  if (open.isDraft !== isDraft) await call(["pr", "ready", String(open.number), ...(isDraft ? ["--undo"] : [])]);
  return { url: open.url, draft: isDraft };
}

/** Each command of gh heeds either the flag or the variable. */
function gh({ home }: Loop, { address }: PushTarget, args: string[], input?: string): Promise<string> {
  const named = args[0] === "pr" ? [...args, "--repo", address] : args;
  return ask(home, "gh", named, "The branch is pushed", { input, env: { GH_REPO: address } });
}

/** The branch that the run was cut from, if the remote has it. */
async function baseOf({ run }: Loop, { repo, remote, defaultBranch, isFork }: PushTarget): Promise<string> {
  const from = run.worktree?.isNew && !isFork ? run.worktree.from : undefined;
  return from && (await gitMaybe(repo, ["rev-parse", "--verify", `refs/remotes/${remote}/${from}`]))
    ? from
    : defaultBranch;
}
