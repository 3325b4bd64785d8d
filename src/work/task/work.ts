import { InputError } from "../../common/errors.ts";
import { oneLine } from "../../common/text.ts";
import { commitChecked } from "../../gates/commit.ts";
import { recordResult } from "../../gates/round.ts";
import { unlessRefused } from "../../git/git.ts";
import { headOf } from "../../git/history.ts";
import type { Flags } from "../../options/table.ts";
import { flagOf } from "../../options/table.ts";
import { allPass, outcomeOf } from "../../rules/endings.ts";
import type { GateResult } from "../../state/events.ts";
import type { Checkout } from "../../store/checkout.ts";
import { latestSnapshot } from "../../workspace/checkpoints/take.ts";
import { fillMessage, isAnythingStaged, returnToBranch, stageWork } from "../../workspace/commits/commit.ts";
import { recordCheckout } from "../../workspace/ownership/observe.ts";
import { takeInUserChanges } from "../../workspace/ownership/user-changes.ts";
import { repoOf } from "../../workspace/repo.ts";
import { masked } from "../../workspace/secrets/mask.ts";
import { runGates } from "../claim.ts";
import type { Work } from "../work.ts";

/** One task, given again until it is done. */
export const work: Work = {
  async preview({ flags }) {
    refusePlanFlags(flags);
    return { checks: [], firstIteration: () => ({ events: [] }) };
  },

  async open(checkout, takeBaseline) {
    const { repo, run } = checkout;
    if (repo) await unlessRefused(recordCheckout(checkout, repo, run.worktree?.base));
    await unlessRefused(takeInUserChanges(checkout));
    await takeBaseline();
  },

  next: async (checkout, forbidden) => forbidden() ?? { files: await latestSnapshot(checkout) },

  async finish(checkout, turn) {
    const { claim, round, verdict } = await runGates(checkout, turn);
    if (round.halt) return verdict;
    const { worktree } = checkout.run;
    const isDone = claim.done && allPass(round.results);
    const committed = isDone && worktree ? [recordResult(checkout, await commitTask(checkout, worktree.base))] : [];
    // The commit checks nothing of the work.
    const ending = allPass(committed) ? outcomeOf(claim, round.results) : undefined;
    return { ...verdict, accepted: ending?.status === "completed", ending, results: [...round.results, ...committed] };
  },
};

export function refusePlanFlags(flags: Flags): void {
  const planOnly = (["restart", "parallel"] as const).find((key) => flags[key]);
  if (planOnly) throw new InputError(`${flagOf(planOnly)} needs a plan. Add --prd FILE`);
}

/** In a worktree of its own, the last gate is the commit, with the user's hooks. */
export async function commitTask(checkout: Checkout, since: string): Promise<GateResult> {
  const fault = await returnToBranch(checkout, since);
  if (fault) return fault;
  const added = await stageWork(checkout, since);
  const title = oneLine(await masked(checkout.loop, checkout.run.task), 72);
  const message = await fillMessage(checkout.loop, checkout.settings.commit_message ?? "[Title]", {
    id: checkout.run.id,
    title,
  });
  const { delivered } = checkout.run;
  // If the last commit says that the work is unfinished, one must follow that does not.
  const isMarked = delivered?.unfinished && delivered.head === (await headOf(repoOf(checkout)));
  return isMarked || (await isAnythingStaged(repoOf(checkout))) ? commitChecked(checkout, message) : added;
}
