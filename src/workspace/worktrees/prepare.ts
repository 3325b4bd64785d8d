import { existsSync, mkdirSync, statSync } from "node:fs";
import { dirname, join } from "node:path";
import { oneLine } from "../../common/text.ts";
import { asFolder, foldersAbove, showPaths, statOf, toGitPath, withinAny } from "../../git/paths.ts";
import type { Repo } from "../../git/repo.ts";
import { listUncommitted } from "../../git/status.ts";
import { fillSubmodules } from "../../git/submodules.ts";
import { Halt } from "../../state/events.ts";
import type { Checkout } from "../../store/checkout.ts";
import { noteTest } from "../../store/plan-files.ts";
import { keepTree } from "../checkpoints/take.ts";
import { runForResult } from "../commands/result.ts";
import { ignoredEntries, ignoredHooks } from "../copies/ignored.ts";
import {
  type Destination,
  environmentAround,
  environmentFor,
  linkSiblings,
  prepareCheckout,
} from "../copies/prepare.ts";
import { forgetIgnored, recordPaths, watchingOutput } from "../ownership/observe.ts";
import { homeOf, originsOf, worktreeFolderOf } from "../places.ts";
import { repoOf } from "../repo.ts";
import type { Given } from "./given.ts";
import { asGivenTest, givenTo, saveGiven } from "./given.ts";

/**
 * Readies a worktree for real work, whenever it is opened: ignored files or --setup, the user's hooks, and the
 * environment. The copying is done once, since later it would undo what the agent has installed. `hasWork` says that
 * an agent has been there already.
 */
export async function prepareWorktree(checkout: Checkout, origin: Repo, hasWork: boolean): Promise<void> {
  const { top } = repoOf(checkout);
  const destination = {
    top,
    home: homeOf(top),
    around: checkout.name ? dirname(top) : worktreeFolderOf(checkout.loop),
  };
  if (!hasWork) await giveSubmodules(checkout, origin);
  const around = await environmentAround(checkout.loop.home, checkout.name ? checkout.loop.main.env : undefined);
  const given = givenTo(checkout) ?? (await copyIgnored(checkout, origin, { ...destination, env: around }, hasWork));
  checkout.env = environmentFor({ ...destination, env: around }, given.moves);
  if (!checkout.settings.setup) return;
  await setUp(checkout, checkout.settings.setup, hasWork);
  if (!hasWork) saveGiven(checkout, { ...given, at: Date.now() });
}

async function giveSubmodules(checkout: Checkout, origin: Repo): Promise<void> {
  const unfilled = await fillSubmodules(repoOf(checkout), origin);
  if (!unfilled.length) return;
  checkout.notice(
    `Warning: these submodules are empty in the worktree, since yours lack the commit: ${showPaths(unfilled)}. Type: git submodule update --recursive`,
  );
}

async function copyIgnored(
  checkout: Checkout,
  origin: Repo,
  destination: Destination,
  hasWork: boolean,
): Promise<Given> {
  const hooks = await ignoredHooks(origin);
  const wanted = checkout.settings.setup ? hooks : [...hooks, ...(await ignoredEntries(origin))];
  const isBehindLink = (path: string) =>
    foldersAbove(toGitPath(path)).some((folder) => statOf(destination, folder)?.isDirectory() === false);
  const entries = [...new Map(wanted.map((entry) => [entry.path, entry])).values()].filter(({ path }) => {
    const isTaken =
      existsSync(join(destination.top, path)) && (hasWork || !statSync(join(destination.top, path)).isDirectory());
    return !isTaken && !isBehindLink(path) && !noteTest(checkout.loop)(toGitPath(path));
  });
  mkdirSync(destination.home, { recursive: true });
  await linkSiblings(destination, checkout.loop.homeRepo ?? origin);
  const { moves, copied, tooLarge } = await prepareCheckout(
    destination,
    originsOf(checkout).slice(1),
    entries,
    checkout.signal,
  );
  if (tooLarge.length) {
    checkout.notice(
      `Too large to copy into the worktree: ${oneLine(tooLarge.join(", "), 500)}. If it is needed, give --setup.`,
    );
  }
  // They may be ignored only by a rule that the user has not committed.
  const isCopied = withinAny(copied.map(toGitPath).flatMap((path) => [path, asFolder(path)]));
  const { ignored } = await listUncommitted(origin);
  recordPaths(checkout, "ignored", [
    ...ignored.filter(isCopied),
    ...hooks.map(({ path }) => asFolder(toGitPath(path))),
  ]);
  const given = { moves, copied, at: Date.now() };
  saveGiven(checkout, given);
  return given;
}

async function setUp(checkout: Checkout, setup: string, hasWork: boolean): Promise<void> {
  const run = () => runForResult(checkout, setup, `setup-${checkout.name}`);
  const { ok, summary, detail = "", log } = await watchingOutput(checkout, !hasWork, run);
  if (ok) return;
  const reason = `--setup ${summary}: ${oneLine(detail.slice(-200))} (see ${log}). Correct it, and resume with --setup`;
  throw new Halt({ status: "failed", reason });
}

/** After an iteration in a story's worktree: a copied file that the story has rewritten and stopped ignoring is the story's. */
export async function releaseRewrittenCopies(checkout: Checkout): Promise<void> {
  const repo = repoOf(checkout);
  const { copied = [] } = givenTo(checkout) ?? {};
  if (!copied.length) return;
  const isAsGiven = asGivenTest(checkout, repo);
  const { withheld } = (await keepTree(checkout, repo)).leftOut;
  forgetIgnored(
    checkout,
    withheld.filter((path) => !isAsGiven(path)),
  );
}
