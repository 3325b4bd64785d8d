import { oneLine } from "../common/text.ts";
import { changedPaths } from "../git/diff.ts";
import { git } from "../git/git.ts";
import { headOf } from "../git/history.ts";
import { hasHook } from "../git/hooks.ts";
import { showPaths } from "../git/paths.ts";
import type { GateResult } from "../state/events.ts";
import { Halt } from "../state/events.ts";
import type { Checkout } from "../store/checkout.ts";
import { commitStaged } from "../workspace/commits/commit.ts";
import { watchingOutput } from "../workspace/ownership/observe.ts";
import { ownershipOf } from "../workspace/ownership/rule.ts";
import { repoOf } from "../workspace/repo.ts";
import { runRound } from "./round.ts";

/** Commits what is staged, as the last gate. `checks` are those besides --verify. */
export async function commitChecked(
  checkout: Checkout,
  message: string | undefined,
  checks: string[] = [],
): Promise<GateResult> {
  const repo = repoOf(checkout);
  // Only a hook can make the commit differ from what is staged.
  if (!(await hasHook(repo, "pre-commit"))) return commitStaged(checkout, message);
  const [head, checked] = [await headOf(repo), await git(repo, ["write-tree"])];
  const result = await watchingOutput(checkout, false, () => commitStaged(checkout, message));
  const fault = result.ok ? await checkAgain(checkout, checked, checks) : undefined;
  if (fault) await git(repo, ["reset", "--quiet", head]);
  return fault ?? result;
}

/** What was checked is what is delivered, so work that a hook has changed is checked again. */
async function checkAgain(checkout: Checkout, checked: string, checks: string[]): Promise<GateResult | undefined> {
  const ownership = ownershipOf(checkout);
  const changed = (await changedPaths(repoOf(checkout), checked, "HEAD")).filter(
    (path) => ownership.of(path) === "work",
  );
  if (!changed.length) return undefined;
  const { results, halt } = await runRound(checkout, { purpose: "commit", checks });
  if (halt) throw new Halt(halt);
  const failed = results.find(({ ok }) => !ok);
  const summary = `the commit hook changed ${showPaths(changed, 5)}, and then ${oneLine(failed?.name ?? "", 100)} ${failed?.summary}`;
  return failed && { ...failed, kind: "commit", name: "commit", summary };
}
