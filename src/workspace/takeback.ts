// The one way to take anything away: work it out, refuse what is in the way, save, journal the intent, act, and journal
// the result. After a crash, `finishTakeback` repeats the last two.

import { InputError, messageOf } from "../common/errors.ts";
import { timestamp } from "../common/units.ts";
import { applyChange } from "../git/apply.ts";
import { awaitIndexLock, git } from "../git/git.ts";
import { currentBranch } from "../git/history.ts";
import { moveHead } from "../git/move-head.ts";
import { showPaths } from "../git/paths.ts";
import type { Repo } from "../git/repo.ts";
import type { Restoration, RestoreRequest } from "../git/restore.ts";
import { planRestoration } from "../git/restore.ts";
import { differences } from "../git/trees.ts";
import { isAlive, ownerOf } from "../process/owner.ts";
import { quote } from "../process/shell.ts";
import type { NewEvent, Takeback } from "../state/events.ts";
import { Halt } from "../state/events.ts";
import type { Checkout } from "../store/checkout.ts";
import { fileModesAt } from "./checkpoints/file-modes.ts";
import { holdTree } from "./checkpoints/take.ts";
import { ownershipOf } from "./ownership/rule.ts";
import { deleteWorktreeFolders } from "./worktrees/delete.ts";

export interface PlannedFiles extends Restoration {
  modesOf: string;
}

export interface FilesRequest extends Partial<Pick<RestoreRequest, "leftOut" | "only">> {
  /** The checkpoint whose file modes hold, if not the tree itself. */
  modesOf?: string;
}

/** What it would take to give a checkout's files the content of a tree. It changes nothing. */
export async function planFiles(
  checkout: Checkout,
  repo: Repo,
  tree: string,
  request: FilesRequest = {},
): Promise<PlannedFiles> {
  const { leftOut = [], only = () => true, modesOf = tree } = request;
  const place = { withhold: ownershipOf(checkout).isWithheld, scratch: checkout.path("scratch") };
  const restoration = await planRestoration(repo, { tree, leftOut, only, ...place });
  if (!restoration.blocked.length) return { ...restoration, modesOf };
  throw new InputError(
    `Nothing was changed: a repository or an ignored file stands in the place of ${showPaths(restoration.blocked)}. Move that away.`,
  );
}

export interface TakebackRequest extends Partial<Pick<Takeback, "head" | "worktree" | "result">> {
  files?: PlannedFiles;
}

export async function takeBack(checkout: Checkout, request: TakebackRequest): Promise<void> {
  const { files, head, worktree, result = { type: "files-changed" } } = request;
  const { repo } = checkout;
  if (repo && head) await awaitIndexLock(repo);
  if (repo && files) await save(checkout, repo, files, result);
  const trees = files && { from: files.from, to: files.to, modesOf: files.modesOf };
  const takeback = { files: trees, head, worktree, result };
  checkout.record({ type: "taking-back", by: ownerOf(process.pid), ...takeback });
  if (repo) {
    await changeFiles(checkout, repo, takeback).catch((error: unknown) => {
      checkout.record({ type: "takeback-abandoned" });
      if (error instanceof Halt) throw error;
      throw new InputError(`Nothing was changed, since not every file could be restored: ${messageOf(error)}`);
    });
  }
  await complete(checkout, takeback);
}

/** Finishes what a crash cut short, and returns its result. Call before anything looks at the files. */
export async function finishTakeback(checkout: Checkout): Promise<NewEvent | undefined> {
  const {
    repo,
    lane: { takeback },
  } = checkout;
  if (!takeback || (takeback.by.pid !== process.pid && isAlive(takeback.by))) return undefined;
  const { head } = takeback;
  if (repo && head && ![head.branch, head.was.branch].includes(await currentBranch(repo))) {
    const place = head.branch ? quote(head.branch) : `--detach ${head.commit}`;
    throw new InputError(`Run ${checkout.run.id} was cut short as it took work back. First type: git switch ${place}`);
  }
  if (repo) await changeFiles(checkout, repo, takeback);
  await complete(checkout, takeback);
  return takeback.result;
}

async function save(
  checkout: Checkout,
  repo: Repo,
  { from, to, overwritten }: PlannedFiles,
  result: NewEvent,
): Promise<void> {
  for (const tree of [from, to]) await holdTree(checkout.loop, repo, tree);
  // Checkpoints are pruned, and these were never in one. A rollback has saved them already.
  if (!overwritten.length || result.type === "rolled-back") return;
  const command = restoreOneCommand(checkout, repo, await saveForUser(repo, from));
  checkout.notice(`In the way, and so saved first: ${showPaths(overwritten)}. To get one back: ${command}`);
}

async function changeFiles(checkout: Checkout, repo: Repo, { files }: Takeback): Promise<void> {
  if (!files) return;
  checkout.snapshot = undefined;
  const edited = await applyChange(repo, {
    ...files,
    fileModes: await fileModesAt(checkout, repo, files.modesOf, files.to),
    scratch: checkout.path("scratch"),
  });
  if (edited.length) checkout.notice(`Edited meanwhile, and so left alone: ${showPaths(edited)}`);
}

async function complete(checkout: Checkout, { files, head, worktree, result }: Takeback): Promise<void> {
  const { repo } = checkout;
  if (repo && head) {
    const changed = files && (await differences(repo, files.from, files.to));
    const { isWithheld } = ownershipOf(checkout);
    await moveHead(repo, head, (path) => !!changed?.has(path) || isWithheld(path));
  }
  if (worktree)
    await deleteWorktreeFolders(worktree.name ? checkout.loop.storyCheckout(worktree.name) : checkout, worktree.keep);
  checkout.record({ ...result, endsTakeback: true });
}

/** Keeps a tree or a commit under a name that is never pruned, and returns the name. */
export async function saveForUser(repo: Repo, object: string): Promise<string> {
  const ref = `refs/ralph/saved/${timestamp()}-${object.slice(0, 7)}`;
  await git(repo, ["update-ref", ref, object]);
  return ref;
}

export function restoreOneCommand({ name, run }: Checkout, repo: Repo, saved: string): string {
  const place = name || run.worktree ? ` -C ${quote(repo.top)}` : "";
  return `git${place} restore --overlay --source=${saved} -- FILE`;
}
