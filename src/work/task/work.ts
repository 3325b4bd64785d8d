import { InputError } from "../../common/errors.ts";
import { oneLine } from "../../common/text.ts";
import { commitChecked } from "../../gates/commit.ts";
import { recordResult } from "../../gates/round.ts";
import { unlessRefused } from "../../git/git.ts";
import { headOf } from "../../git/history.ts";
import type { Flags } from "../../options/table.ts";
import { flagOf } from "../../options/table.ts";
import { allPass, outcomeOf } from "../../rules/endings.ts";
import { listFailures } from "../../rules/footer.ts";
import type { GateResult } from "../../state/events.ts";
import { currentFollowUp, isAskedFor } from "../../state/follow-up.ts";
import { NEVER_CLAIMED } from "../../state/proof.ts";
import { startCommitOf } from "../../state/run.ts";
import type { Checkout } from "../../store/checkout.ts";
import { ownState } from "../../store/state-file.ts";
import { latestSnapshot } from "../../workspace/checkpoints/take.ts";
import { fillMessage, isAnythingStaged, returnToBranch, stageWork } from "../../workspace/commits/commit.ts";
import { recordCheckout } from "../../workspace/ownership/observe.ts";
import { takeInUserChanges } from "../../workspace/ownership/user-changes.ts";
import { repoOf } from "../../workspace/repo.ts";
import { masked } from "../../workspace/secrets/mask.ts";
import type { Terms } from "../claim.ts";
import { runGates } from "../claim.ts";
import { currentTask } from "../task-text.ts";
import type { FinishedTurn, Verdict, Work } from "../work.ts";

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

  async next(checkout, forbidden) {
    const verdict = checkout.run.recheck === "due" ? await judgeAgain(checkout) : undefined;
    const ending = verdict?.ending ?? forbidden();
    if (ending) return ending;
    const text = listFailures("The work was completed, and has been judged again. This fails:", verdict?.results ?? []);
    return { files: await latestSnapshot(checkout), assignment: () => ({ text: text.join("\n\n"), checks: [] }) };
  },

  finish: judge,
};

async function judge(checkout: Checkout, turn: FinishedTurn, terms: Terms = {}): Promise<Verdict> {
  const followUp = currentFollowUp(checkout.run);
  const confirmsOnly = followUp && !isAskedFor(followUp);
  const { claim, round, verdict } = await runGates(checkout, turn, { ...terms, confirmsOnly });
  if (round.halt) return verdict;
  const isDone = claim.done && allPass(round.results);
  const committed = isDone && checkout.run.worktree ? [recordResult(checkout, await commitTask(checkout))] : [];
  // The commit checks nothing of the work.
  const ending = allPass(committed) ? outcomeOf(claim, round.results) : undefined;
  return { ...verdict, accepted: ending?.status === "completed", ending, results: [...round.results, ...committed] };
}

/** The last claim once more, with no agent. */
function judgeAgain(checkout: Checkout): Promise<Verdict> {
  const { lane, loop } = checkout;
  const task = () => currentTask(checkout, ownState(loop)?.state?.prompt ?? loop.run.task);
  const turn = { reply: "", sent: "", words: lane.reply?.words ?? "", task, isLastChance: () => false };
  const wasNeverClaimed = lane.proof?.doubts.some(({ kind }) => kind === NEVER_CLAIMED.kind);
  return judge(checkout, turn, { flagged: true, wasNeverClaimed });
}

export function refusePlanFlags(flags: Flags): void {
  const planOnly = (["restart", "parallel"] as const).find((key) => flags[key]);
  if (planOnly) throw new InputError(`${flagOf(planOnly)} needs a plan. Add --prd FILE`);
}

/** In a worktree of its own, the last gate is the commit, with the user's hooks. */
export async function commitTask(checkout: Checkout): Promise<GateResult> {
  const { run } = checkout;
  const since = startCommitOf(run, checkout.lane);
  const fault = await returnToBranch(checkout, since);
  if (fault) return fault;
  const added = await stageWork(checkout, since);
  const title = oneLine(await masked(checkout.loop, run.followUps?.at(-1)?.title ?? run.task), 72);
  const message = await fillMessage(checkout.loop, checkout.settings.commit_message ?? "[Title]", {
    id: run.id,
    title,
  });
  const { delivered } = run;
  // If the last commit says that the work is unfinished, one must follow that does not.
  const isMarked = delivered?.unfinished && delivered.head === (await headOf(repoOf(checkout)));
  return isMarked || (await isAnythingStaged(repoOf(checkout))) ? commitChecked(checkout, message) : added;
}
