import type { Round } from "../../gates/gate.ts";
import { moveBaseline } from "../../gates/load.ts";
import { recordResult, runRound } from "../../gates/round.ts";
import { changedPaths } from "../../git/diff.ts";
import { absolutePath } from "../../git/paths.ts";
import { writePlan } from "../../plans/file.ts";
import { withFlags } from "../../plans/marks.ts";
import { allPass } from "../../rules/endings.ts";
import type { Ending, EventOf, GateResult } from "../../state/events.ts";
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
  /** It failed only once other stories' work was merged in. */
  freeRetry?: boolean;
  halt?: Ending;
}

type StartedStory = EventOf<"story-started">;

/** Puts a story whose gates have passed on the plan's branch, as one commit. One story lands at a time. */
export function landStory(loop: Loop, story: StartedStory, passed: Round): Promise<Landing> {
  return loop.inTurn(async () => {
    const { merged, failure } = loop.laneName
      ? await mergeBranchIn(loop)
      : { merged: false, failure: await returnToBranch(loop, story.head) };
    if (failure) return { results: [recordResult(loop, failure)], freeRetry: merged };

    const again = { checks: passed.checks, submission: passed.submission, earlier: passed.results };
    const round = merged ? await runRound(loop, { purpose: "merge", ...again }) : passed;
    if (round.halt) return { results: [], freeRetry: true, halt: round.halt };
    if (!allPass(round.results)) {
      const fault = mergeFault("other stories have landed, and with their work merged into your files the gates fail");
      return { results: [recordResult(loop, fault), ...round.results], freeRetry: true };
    }

    return { results: [recordResult(loop, await commitAsPassed(loop, story, round))] };
  });
}

/** Sets the story's flag, notes it in the progress file, and commits. If that fails, both are taken back. */
async function commitAsPassed(loop: Loop, story: StartedStory, round: Round): Promise<GateResult> {
  const { main } = loop;
  // The file may have been edited while the gates ran.
  restoreLostPlan(main);
  const audit = auditPlan(main);
  const others = audit.flagged.filter((id) => id !== story.id);
  reportPutBack(loop, others);
  const fault = audit.problem ?? audit.loosened;
  if (fault) return planFault(fault);

  const passed = withFlags(acceptedPlan(main), new Map([[story.id, { passes: true }]]));
  const progress = await liveProgress(main);
  const noted = mentions(progress, story.progress, story.id);
  const removeEntry = noted
    ? undefined
    : addEntry(progress, story, await masked(loop, round.submission?.summary ?? ""));
  if (!isAway(main)) writePlan(planPath(main), passed);
  let landed = false;
  try {
    const result = await (loop.laneName ? commitInWorktree(loop, story, passed) : commitStory(loop, story, story.head));
    landed = result.ok;
    if (!landed) return result;
    await moveBaseline(main, { round, paths: loop.laneName ? await movedSince(main, story.head) : undefined });
    acceptPlan(main, passed);
    return result;
  } finally {
    if (!landed) {
      removeEntry?.();
      auditPlan(main);
    }
  }
}

async function movedSince(main: Loop, commit: string): Promise<string[]> {
  // Its files are another branch's.
  if (isAway(main)) return [];
  const repo = repoOf(main);
  const committed = await changedPaths(repo, commit, await branchTip(main));
  // The plan may be one that git ignores.
  return [planPath(main), ...committed.map((path) => absolutePath(repo, path))];
}
