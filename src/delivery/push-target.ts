import * as z from "zod/mini";
import { InputError } from "../common/errors.ts";
import type { Commit } from "../git/commits.ts";
import { commitsIn } from "../git/commits.ts";
import { git, gitMaybe } from "../git/git.ts";
import type { Repo } from "../git/repo.ts";
import { OWN_SETTINGS } from "../git/settings.ts";
import { which } from "../process/which.ts";
import { ask, readAnswer } from "./ask-remote.ts";

/** Where a run's branch is pushed, and where its pull request goes. */
export interface PushTarget {
  repo: Repo;
  branch: string;
  remote: string;
  pushUrl: string;
  /** Arguments for git that name every commit that the remote has. */
  published: string[];
  /** The repository of the pull request, as owner/name. */
  target: string;
  /** That repository with its host, for gh. */
  address: string;
  defaultBranch: string;
  /** Who owns the repository that is pushed to. */
  pusher?: string;
  isFork: boolean;
  /** The remote has the branch. */
  isPushed: boolean;
}

const NAMED = z.object({ name: z.optional(z.string()), owner: z.optional(z.object({ login: z.string() })) });
const HOSTED = z.extend(NAMED, {
  url: z.optional(z.string()),
  defaultBranchRef: z.nullish(z.object({ name: z.string() })),
  parent: z.nullish(NAMED),
});
type Hosted = z.infer<typeof HOSTED>;

/** Refuses what cannot work, and changes nothing. */
export async function findPushTarget(
  dir: string,
  repo: Repo | undefined,
  branch: string | undefined,
): Promise<PushTarget> {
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
    ["ls-remote", "--symref", "--", pushUrl, "HEAD", `refs/heads/${branch}`],
    `See that you can reach ${remote}`,
  );

  const addresses = [
    pushUrl,
    await git(repo, ["remote", "get-url", remote]),
    await git(repo, ["config", `remote.${remote}.url`]),
  ];
  const { hosted, ...target } = await findTarget(dir, addresses.map(repositoryAt).find(Boolean));
  const remoteDefault = /^ref: refs\/heads\/(\S+)/.exec(listing)?.[1];
  const defaultBranch = hosted.defaultBranchRef?.name || remoteDefault || "main";
  if (branch === defaultBranch || branch === remoteDefault) {
    throw new InputError(
      `Ralph never pushes to ${branch}, the default branch. Give the run its own, with --worktree --branch NAME.`,
    );
  }
  const published = [`--remotes=${remote}`, ...(listing.match(/^[0-9a-f]{40,}/gm) ?? [])];
  return {
    repo,
    branch,
    remote,
    pushUrl,
    published,
    isPushed: listing.split("\n").some((line) => /^[0-9a-f]{40,}\t(.*)/.exec(line)?.[1] === `refs/heads/${branch}`),
    defaultBranch,
    target: nameOf(hosted),
    address: onHostOf(hosted, nameOf(hosted)),
    ...target,
  };
}

/** gh prefers a remote named upstream. We follow it only if the repository that we push to is a fork of that one. */
async function findTarget(
  dir: string,
  pushed?: string,
): Promise<{ hosted: Hosted } & Pick<PushTarget, "pusher" | "isFork">> {
  const view = async (fields: string, ...repository: string[]) =>
    readAnswer(
      await ask(
        dir,
        "gh",
        ["repo", "view", ...repository, "--json", `name,url,owner,defaultBranchRef${fields}`],
        "See: gh auth status",
      ),
      HOSTED,
    );
  const isSame = (one: string, other: string) => one.toLowerCase() === other.toLowerCase();
  const chosen = await view("");
  if (!pushed || isSame(pushed, nameOf(chosen))) return { hosted: chosen, pusher: chosen.owner?.login, isFork: false };
  // The remote's own host may be an alias of ssh's.
  const own = await view(",parent", onHostOf(chosen, pushed));
  const pusher = own.owner?.login;
  if (own.parent && isSame(nameOf(own.parent), nameOf(chosen))) return { hosted: chosen, pusher, isFork: true };
  return { hosted: own, pusher, isFork: false };
}

/** The remote of the repository that the pull request is in. */
export async function remoteOfTarget({ repo, target }: PushTarget): Promise<string> {
  const remote = (await remotesOf(repo)).find(({ repository }) => repository === target.toLowerCase());
  if (!remote) throw new InputError(`No remote leads to ${target}. Type: git remote add upstream URL`);
  return remote.name;
}

/** Each address of each remote, as owner/name in lower case. */
export async function remotesOf(repo: Repo): Promise<{ name: string; repository?: string }[]> {
  const listed = await git(repo, ["config", "--get-regexp", String.raw`^remote\..*\.(push)?url$`], { accept: [1] });
  return [...listed.matchAll(/^remote\.(\S+)\.\w+ (.*)/gm)].map(([, name = "", url = ""]) => ({
    name,
    repository: repositoryAt(url)?.toLowerCase(),
  }));
}

function repositoryAt(url: string): string | undefined {
  return /^(?:(?!file)\w+:\/\/[^/]+\/|[^/:]{2,}:)([^/]+\/[^/]+?)(?:\.git)?\/?$/.exec(url)?.[1];
}

function onHostOf({ url }: Hosted, repository: string): string {
  return url ? `${new URL(url).host}/${repository}` : repository;
}

function nameOf({ owner, name }: Hosted): string {
  return `${owner?.login}/${name}`;
}

/** The commits that pushing a tip would publish, newest first. */
export function outgoingCommits({ repo, published }: PushTarget, tip: string): Promise<Commit[]> {
  return commitsIn(repo, "--ignore-missing", tip, "--not", ...published);
}

/** From where the run's branch is pushed, or from another remote. Returns its ref here. */
export async function fetchBranch(
  { repo, remote, pushUrl }: PushTarget,
  name: string,
  other?: string,
): Promise<string> {
  const ref = `refs/remotes/${other ?? remote}/${name}`;
  const args = [
    "fetch",
    "--quiet",
    "--no-tags",
    "--no-recurse-submodules",
    "--",
    other ?? pushUrl,
    `+refs/heads/${name}:${ref}`,
  ];
  await ask(repo.top, "git", [...OWN_SETTINGS, ...args], `See that you can reach ${other ?? remote}`, {
    signal: repo.limits?.signal,
  });
  return ref;
}
