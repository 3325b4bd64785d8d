import { join } from "node:path";
import { readIfThere } from "../common/files.ts";
import { digest, oneLine } from "../common/text.ts";
import { git, gitList, gitMaybe } from "./git.ts";
import type { GitPath } from "./paths.ts";
import type { Repo } from "./repo.ts";
import { transfer, treeOf } from "./trees.ts";

export interface Commit {
  id: string;
  parents: string[];
  subject: string;
  /** A key that is the same for a commit and for its copy after a rebase. */
  identity: string;
}

/** Newest first. The arguments are those of git log. */
export async function commitsIn(repo: Repo, ...range: string[]): Promise<Commit[]> {
  const format = "--format=%H%x1f%P%x1f%at %ae%x1f%s";
  const entries = await gitList(repo, ["log", "-z", "--topo-order", "--no-show-signature", format, ...range, "--"]);
  return entries.map((entry) => {
    const [id = "", parents = "", author = "", subject = ""] = entry.split("\x1f");
    return { id, parents: parents.split(" ").filter(Boolean), subject, identity: digest(`${author} ${subject}`) };
  });
}

/** The commits that were made in this work tree, by its reflog, as opposed to fetched or checked out. */
export async function madeHere(repo: Repo): Promise<Set<string>> {
  const log = await gitMaybe(repo, ["log", "--walk-reflogs", "--no-show-signature", "--format=%H %gs", "HEAD", "--"]);
  const makes =
    /^(\w+) (?:commit|cherry-pick|revert|am\b|.*\((?:pick|reword|edit|squash|fixup|continue)\)|.*Merge made)/gm;
  return new Set([...(log ?? "").matchAll(makes)].map(([, id = ""]) => id));
}

/** Of the commits in a range, those that a remote has, or that the latest fetch brought. */
async function onRemotes(repo: Repo, range: string, all: Commit[]): Promise<Set<string>> {
  const fetched =
    readIfThere(join(repo.gitDir, "FETCH_HEAD"))
      ?.match(/^[0-9a-f]{40,}/gm)
      ?.slice(0, 100) ?? [];
  const local = await commitsIn(repo, "--ignore-missing", range, "--not", "--remotes", ...fetched);
  const onlyHere = new Set(local.map(({ id }) => id));
  return new Set(all.map(({ id }) => id).filter((id) => !onlyHere.has(id)));
}

/** The commits in a range that did not come from a remote. */
export async function localCommits(repo: Repo, range: string): Promise<Commit[]> {
  const commits = await commitsIn(repo, range);
  const others = new Set(await fromRemotes(repo, range, commits));
  return commits.filter((commit) => !others.has(commit));
}

/** The commits in a range that came from a remote. */
export async function othersCommits(repo: Repo, range: string): Promise<Commit[]> {
  return fromRemotes(repo, range, await commitsIn(repo, range));
}

async function fromRemotes(repo: Repo, range: string, commits: Commit[]): Promise<Commit[]> {
  if (!commits.length) return [];
  const remote = await onRemotes(repo, range, commits);
  if (!remote.size) return [];
  const made = await madeHere(repo);
  return commits.filter(({ id }) => remote.has(id) && !made.has(id));
}

export interface Removal {
  /** The newest commit that stays. */
  floor: string;
  /** What the branch should hold. If the floor holds something else, a commit on top must make it so. */
  tree: string;
  /** Paths where a commit that stays has changed the same lines, and keeps them. */
  clashes: GitPath[];
}

/** How to take some commits off a branch, and no others. One that is pushed, or under another's, is not rewritten. */
export async function planRemoval(repo: Repo, since: string, tip: string, removed: Commit[]): Promise<Removal> {
  const remaining = new Map(removed.map((commit) => [commit.id, commit]));
  const range = `${since}..${tip}`;
  const pushed = removed.length ? await onRemotes(repo, range, await commitsIn(repo, range)) : new Set();
  let floor = tip;
  for (let commit = remaining.get(floor); commit && !pushed.has(floor); commit = remaining.get(floor)) {
    // A merge brought in others' work.
    if (commit.parents.length !== 1) break;
    remaining.delete(floor);
    floor = commit.parents[0] ?? floor;
  }
  let tree = await treeOf(repo, floor);
  const clashes: GitPath[] = [];
  for (const { id, parents } of [...remaining.values()].filter((commit) => commit.parents.length === 1)) {
    const undone = await transfer(repo, tree, { from: id, to: parents[0] ?? id, prefer: "target" });
    tree = undone.tree;
    clashes.push(...undone.clashes);
  }
  return { floor, tree, clashes };
}

/** Returns the commit that the branch should move to. */
export async function commitRemoval(repo: Repo, { floor, tree }: Removal, message: string): Promise<string> {
  return tree === (await treeOf(repo, floor)) ? floor : commitToKeep(repo, tree, [floor], message);
}

/** A commit that will stay on a branch, and so is signed if the user's are. It runs no hook, and moves nothing. */
export async function commitToKeep(repo: Repo, tree: string, parents: string[], message: string): Promise<string> {
  const under = parents.flatMap((parent) => ["-p", parent]);
  return git(repo, ["commit-tree", ...(await signingFlags(repo)), ...under, tree], { input: message });
}

export async function signingFlags(repo: Repo): Promise<string[]> {
  return (await gitMaybe(repo, ["config", "--type=bool", "commit.gpgSign"])) === "true" ? ["-S"] : [];
}

export function showCommit({ id, subject }: Commit): string {
  return `${id.slice(0, 7)} ${oneLine(subject, 60)}`;
}

/** The newest commits under a tip that are published already. `published` are arguments that name those. */
export async function publishedUnder(repo: Repo, tip: string, published: string[]): Promise<string[]> {
  const listed = await gitMaybe(repo, ["rev-list", "--boundary", "--ignore-missing", tip, "--not", ...published]);
  if (listed === "") return [tip];
  return [...(listed ?? "").matchAll(/^-(\w+)/gm)].map(([, id = ""]) => id);
}
