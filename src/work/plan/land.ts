import type { Round } from "../../gates/gate.ts";
import { moveBaseline } from "../../gates/load.ts";
import { recordResult, runRound } from "../../gates/round.ts";
import { changedPaths } from "../../git/diff.ts";
import { absolutePath } from "../../git/paths.ts";
import { writePlan } from "../../plans/file.ts";
import { withPassed } from "../../plans/marks.ts";
import { allPass } from "../../rules/endings.ts";
import type { Ending, EventOf, GateResult } from "../../state/events.ts";
import { summaryOf } from "../../state/lane.ts";
import type { Checkout } from "../../store/checkout.ts";
import type { Loop } from "../../store/loop.ts";
import { isAway, planPath } from "../../store/plan-files.ts";
import { returnToBranch } from "../../workspace/commits/commit.ts";
import { branchTip, repoOf } from "../../workspace/repo.ts";
import { masked } from "../../workspace/secrets/mask.ts";
import { acceptedPlan, acceptPlan, auditPlan, planFault, reportPutBack, restoreLostPlan } from "./accepted.ts";
import { commitStory } from "./commit.ts";
import { commitInWorktree } from "./land-from-worktree.ts";
import { mergeBranchIn, mergeFault } from "./merge.ts";
import { liveProgress } from "./plan-files.ts";
import { addEntry, mentions } from "./progress.ts";

export interface Landing {
  results: GateResult[];
  /** The story failed only once other stories' work was merged in. */
  freeRetry?: boolean;
  halt?: Ending;
}

type StartedStory = EventOf<"story-started">;

/** Puts a story whose gates have passed on the plan's branch, as one commit. One story lands at a time. */
export function landStory(checkout: Checkout, story: StartedStory, passed: Round): Promise<Landing> {
  return checkout.loop.inTurn(async () => {
    const { merged, failure } = checkout.name
      ? await mergeBranchIn(checkout)
      : { merged: false, failure: await returnToBranch(checkout, story.head) };
    if (failure) return { results: [recordResult(checkout, failure)], freeRetry: merged };

    const again = { checks: passed.checks, submission: passed.submission, earlier: passed.results };
    const round = merged ? await runRound(checkout, { purpose: "merge", ...again }) : passed;
    if (round.halt) return { results: [], freeRetry: true, halt: round.halt };
    if (!allPass(round.results)) {
      const fault = mergeFault("other stories have landed, and with their work merged into your files the gates fail");
      return { results: [recordResult(checkout, fault), ...round.results], freeRetry: true };
    }

    return { results: [recordResult(checkout, await commitAsPassed(checkout, story, round))] };
  });
}

/** Sets the story's flag, notes it in the progress file, and commits. If that fails, both are taken back. */
async function commitAsPassed(checkout: Checkout, story: StartedStory, round: Round): Promise<GateResult> {
  const { loop } = checkout;
  // The file may have been edited while the gates ran.
  restoreLostPlan(loop.main);
  const audit = auditPlan(loop.main);
  const others = audit.flagged.filter((id) => id !== story.id);
  reportPutBack(checkout, others);
  const fault = audit.problem ?? audit.loosened;
  if (fault) return planFault(fault);

  const passed = withPassed(acceptedPlan(loop), story.id);
  const progress = await liveProgress(loop);
  const noted = mentions(progress, story.progress, story.id);
  const removeEntry = noted
    ? undefined
    : addEntry(progress, story, await masked(checkout.loop, summaryOf(checkout.lane)));
  if (!isAway(loop)) writePlan(planPath(loop), passed);
  let landed = false;
  try {
    const result = await (checkout.name
      ? commitInWorktree(checkout, story, passed)
      : commitStory(checkout, story, story.head));
    landed = result.ok;
    if (!landed) return result;
    await moveBaseline(loop.main, { round, paths: checkout.name ? await movedSince(loop, story.head) : undefined });
    acceptPlan(loop, passed);
    return result;
  } finally {
    if (!landed) {
      removeEntry?.();
      auditPlan(loop.main);
    }
  }
}

async function movedSince(loop: Loop, commit: string): Promise<string[]> {
  // Its files are another branch's.
  if (isAway(loop)) return [];
  const repo = repoOf(loop.main);
  const committed = await changedPaths(repo, commit, await branchTip(loop));
  // The plan may be one that git ignores.
  return [planPath(loop), ...committed.map((path) => absolutePath(repo, path))];
}
