import { resolve } from "node:path";
import { InputError, messageOf } from "../common/errors.ts";
import { MB } from "../common/limits.ts";
import { clip, oneLine } from "../common/text.ts";
import { git, gitMaybe } from "../git/git.ts";
import { isAncestor, tipOf } from "../git/history.ts";
import { findRepo, type Repo } from "../git/repo.ts";
import { quote } from "../process/shell.ts";
import { spawnCommand } from "../process/spawn.ts";
import { which } from "../process/which.ts";
import { branchOf } from "../rules/run.ts";
import type { Loop } from "../store/loop.ts";
import { reportMarkdown } from "../views/report/markdown.ts";
import { reportOf } from "../views/report/report.ts";

const TIMEOUT_MS = 5 * 60_000;
const LONGEST_BODY = 60_000;

interface Upstream {
  repo: Repo;
  branch: string;
  remote: string;
  pushUrl: string;
  defaultBranch: string;
  /** The owner of the fork, if the branch is pushed to one. */
  fork?: string;
}

interface OpenRequest {
  number: number;
  url: string;
  isDraft: boolean;
  headRepositoryOwner?: { login?: string };
}

/** Where a branch would be published. Refuses what cannot work, and changes nothing. */
export async function findUpstream(dir: string, repo: Repo | undefined, branch: string | undefined): Promise<Upstream> {
  if (!repo || !branch)
    throw new InputError("A pull request needs a branch, and this run commits on none. Start it with --worktree.");
  if (!which("gh")) throw new InputError("A pull request needs GitHub's gh. Install it, and type: gh auth login");
  const remotes = (await git(repo, ["remote"])).split("\n").filter(Boolean);
  const preferred = [await gitMaybe(repo, ["config", "remote.pushDefault"]), "origin", ...remotes];
  const remote = preferred.find((name) => name && remotes.includes(name));
  if (!remote) throw new InputError("A pull request needs a remote. Type: git remote add origin URL");

  const pushUrl = await git(repo, ["remote", "get-url", "--push", remote]);
  const listing = await ask(
    dir,
    "git",
    ["ls-remote", "--symref", "--", pushUrl, "HEAD"],
    `See that you can reach ${remote}`,
  );
  const view = await ask(dir, "gh", ["repo", "view", "--json", "defaultBranchRef,owner"], "See: gh auth status");
  const { defaultBranchRef, owner } = JSON.parse(view) as {
    defaultBranchRef?: { name?: string };
    owner?: { login?: string };
  };
  const remoteDefault = /^ref: refs\/heads\/(\S+)/.exec(listing)?.[1];
  const defaultBranch = defaultBranchRef?.name || remoteDefault || "main";
  if (branch === defaultBranch || branch === remoteDefault) {
    throw new InputError(
      `Ralph never pushes to ${branch}, the default branch. Give the run its own, with --worktree --branch NAME.`,
    );
  }
  const pusher = /^(?:\w+:\/\/[^/]+\/|[^/]+:)([^/]+)\/[^/]+$/.exec(pushUrl)?.[1];
  const isFork = pusher && owner?.login && pusher.toLowerCase() !== owner.login.toLowerCase();
  return { repo, branch, remote, pushUrl, defaultBranch, fork: isFork ? pusher : undefined };
}

/** Pushes the run's branch, and opens or updates its pull request. The result is journalled, be it a failure. */
export async function openPullRequest(loop: Loop): Promise<void> {
  try {
    // Its own limits, since the run's are over.
    const destination = await findUpstream(loop.home, findRepo(loop.home), branchOf(loop.run));
    loop.record({ type: "published", ...(await pushAndOpen(loop, destination)) });
  } catch (error) {
    loop.record({ type: "published", problem: messageOf(error) });
  }
}

async function pushAndOpen(loop: Loop, destination: Upstream): Promise<{ url: string; draft: boolean }> {
  const { repo, branch, remote, pushUrl, fork } = destination;
  const { run, settings, home } = loop;
  const base = await baseOf(loop, destination);
  const tip = await tipOf(repo, branch);
  if (await isAncestor(repo, tip, `refs/remotes/${remote}/${base}`))
    throw new Error(`${branch} has nothing that ${base} lacks`);

  // A pre-push hook may run the agent's code, which must not leave its confinement.
  const hooks = settings.sandbox || settings.wrap ? ["--no-verify"] : [];
  const push = [
    "push",
    "--quiet",
    "--no-follow-tags",
    ...hooks,
    "--",
    remote,
    `refs/heads/${branch}:refs/heads/${branch}`,
  ];
  // The hook must see the run's files, but a remote's relative path leads from the user's.
  const moved = pushUrl.startsWith(".") ? ["-c", `url.${resolve(repo.top, pushUrl)}.insteadOf=${pushUrl}`] : [];
  const byHand = `To push by hand: git push ${quote(remote)} ${quote(branch)}`;
  await ask(loop.repo?.top ?? home, "git", [...moved, ...push], byHand);

  const gh = (args: string[], input?: string) => ask(home, "gh", args, "The branch is pushed", input);
  const draft = run.status !== "completed" || !!run.rolledBack || !!run.proof?.doubts.length;
  const report = await reportOf(loop);
  const body = clip(reportMarkdown(report), LONGEST_BODY);
  const listed = await gh(["pr", "list", "--head", branch, "--json", "number,url,isDraft,headRepositoryOwner"]);
  const open = (JSON.parse(listed) as OpenRequest[]).find((each) => !fork || each.headRepositoryOwner?.login === fork);
  if (!open) {
    const about = [
      "--head",
      fork ? `${fork}:${branch}` : branch,
      "--base",
      base,
      `--title=${report.title ?? oneLine(run.task, 100)}`,
    ];
    const printed = await gh(["pr", "create", ...about, "--body-file", "-", ...(draft ? ["--draft"] : [])], body);
    return { url: printed.trim().split("\n").at(-1) ?? "", draft };
  }
  // Older versions of gh pr edit ask for a field that GitHub has dropped.
  await gh(["pr", "edit", String(open.number), "--body-file", "-"], body).catch(() =>
    gh(["api", "--method", "PATCH", `repos/{owner}/{repo}/pulls/${open.number}`, "--field", "body=@-"], body),
  );
  if (open.isDraft !== draft) await gh(["pr", "ready", String(open.number), ...(draft ? ["--undo"] : [])]);
  return { url: open.url, draft };
}

/** The branch that the run was cut from, if the remote has it. */
async function baseOf({ run }: Loop, { repo, remote, defaultBranch, fork }: Upstream): Promise<string> {
  const from = run.worktree?.isNew && !fork ? run.worktree.from : undefined;
  return from && (await gitMaybe(repo, ["rev-parse", "--verify", `refs/remotes/${remote}/${from}`]))
    ? from
    : defaultBranch;
}

/** Runs a program that talks to the remote, with nobody there to answer a prompt. */
async function ask(cwd: string, file: string, args: string[], fix: string, input?: string): Promise<string> {
  const output = { stdout: "", stderr: "" };
  const exit = await spawnCommand(
    { file, args },
    {
      cwd,
      input,
      env: { GIT_TERMINAL_PROMPT: "0", GH_PROMPT_DISABLED: "1", GH_NO_UPDATE_NOTIFIER: "1" },
      timeoutMs: TIMEOUT_MS,
      onOutput(chunk, stream) {
        output[stream] = (output[stream] + chunk).slice(-MB);
      },
    },
  );
  if (exit.code === 0) return output.stdout;
  const command = [file, ...args.slice(0, 3).filter((word) => /^[a-z][a-z-]*$/.test(word))].join(" ");
  throw new InputError(`${command} failed: ${oneLine(output.stderr, 400) || exit.summary}. ${fix}`);
}
