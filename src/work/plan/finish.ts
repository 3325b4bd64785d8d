import { existsSync } from "node:fs";
import { isInside, pathFrom } from "../../common/files.ts";
import { oneLine, plural } from "../../common/text.ts";
import { recordResult } from "../../gates/round.ts";
import { restoreFile } from "../../git/history.ts";
import { gitPathOf } from "../../git/paths.ts";
import { DEFAULTS } from "../../options/defaults.ts";
import { mayChangeNothing } from "../../plans/story.ts";
import type { Claim } from "../../rules/claims.ts";
import { allPass, gaveUp } from "../../rules/endings.ts";
import type { Ending, GateResult } from "../../state/events.ts";
import { baseCommitOf } from "../../state/run.ts";
import type { Checkout } from "../../store/checkout.ts";
import { planPath, progressPath } from "../../store/plan-files.ts";
import type { Terms } from "../claim.ts";
import { runGates } from "../claim.ts";
import type { FinishedTurn, Verdict } from "../work.ts";
import type { Audit } from "./accepted.ts";
import { acceptedPlan, auditPlan, pauseFor, planFault, reportPutBack, restoreLostPlan } from "./accepted.ts";
import { setAside } from "./aside.ts";
import { describeForReview } from "./assignment.ts";
import { putCommitsBack } from "./history.ts";
import { takeInUsersPlan } from "./import.ts";
import { landStory } from "./land.ts";
import { movePlanBack } from "./moved-plan.ts";
import { currentStory, FINAL, recordPassed, wholePlan } from "./next.ts";
import { collectPlanEdits } from "./plan-files.ts";
import { repairWorktree } from "./worktree.ts";

const MOST_FREE_RETRIES = 10;

/** Judges a turn on a story, and lands the story if it passes. */
export async function finishStoryTurn(checkout: Checkout, turn: FinishedTurn): Promise<Verdict> {
  const { terms, feedback, halt } = await inspect(checkout);
  if (halt) return { results: [], feedback, ending: halt, isCutShort: true };
  const { claim, round, verdict } = await runGates(checkout, turn, terms);
  if (round.halt) return verdict;

  const { story, freeRetries = 0 } = checkout.lane;
  const landing = story && claim.done && allPass(round.results) ? await landStory(checkout, story, round) : undefined;
  const accepted = !!landing && !landing.halt && allPass(landing.results);
  const results = [...round.results, ...(landing?.results ?? [])];
  const putBack = story && terms.flagged && !accepted ? reportPutBack(checkout, [story.id]) : [];
  const isBlameless = round.results.some((result) => result.question) || landing?.freeRetry;
  return {
    ...verdict,
    accepted,
    results,
    ending: landing?.halt,
    feedback: [...verdict.feedback, ...feedback, ...putBack],
    freeRetry: claim.early || (isBlameless && freeRetries < MOST_FREE_RETRIES),
    afterwards: async () => {
      if (story) await (accepted ? recordPassed(checkout, story) : setAsideIfDue(checkout, claim, results));
    },
  };
}

/** Looks at what the turn did to the plan and the branch, and puts back what it must not. */
async function inspect(checkout: Checkout): Promise<{ terms: Terms; feedback: string[]; halt?: Ending }> {
  const own = checkout.lane.story?.id ?? "";
  // A checklist may lose the item as it is done, and the reviewer must still see it.
  const asGiven = termsOf(checkout);
  const moved = await movePlanBack(checkout);
  const repaired = await (checkout.name ? repairWorktree(checkout) : repairMainTree(checkout));
  const audit: Audit = checkout.name ? { flagged: await collectPlanEdits(checkout) } : auditPlan(checkout);
  const imported = checkout.name || audit.problem || audit.loosened ? undefined : takeInUsersPlan(checkout);
  const others = audit.flagged.filter((id) => id !== own);
  const feedback = [...moved, ...repaired, ...reportPutBack(checkout, others)];
  const terms = {
    ...(termsOf(checkout) ?? asGiven),
    partial: own !== FINAL,
    confirmsOnly: asGiven?.confirmsOnly,
    flagged: audit.flagged.includes(own),
    results: audit.problem ? [recordResult(checkout, planFault(audit.problem))] : [],
  };
  return { terms, feedback, halt: pauseFor(audit) ?? imported };
}

/** What the story asks for, unless it has left the plan. */
function termsOf(checkout: Checkout): Terms | undefined {
  const { loop, run } = checkout;
  const story = currentStory(checkout);
  if (!story) return undefined;
  const terms = { checks: story.verify, criteria: story.acceptanceCriteria, confirmsOnly: mayChangeNothing(story) };
  if (story.id === FINAL) return { ...terms, text: wholePlan(loop), wholeSince: baseCommitOf(run) };
  return { ...terms, text: describeForReview(acceptedPlan(loop), story, pathFrom(loop.main.dir, planPath(loop))) };
}

async function setAsideIfDue(checkout: Checkout, claim: Claim, results: GateResult[]): Promise<void> {
  const { story, attempts } = checkout.lane;
  if (!story) return;
  if (claim.blocked) return setAside(checkout, story, gaveUp(claim.blocked));
  if (attempts < (checkout.settings.max_attempts ?? DEFAULTS.attempts)) return;
  const failed = results.find((result) => !result.ok);
  const why = failed ? ` (${oneLine(`${failed.name}: ${failed.summary}`)})` : "";
  await setAside(checkout, story, `not done after ${plural(attempts, "attempt")}${why}`);
}

/** Takes back what an iteration did to the run's own things. Returns what the agent is told. */
async function repairMainTree(checkout: Checkout): Promise<string[]> {
  const told = [...(await putCommitsBack(checkout)), ...restoreLostPlan(checkout)];
  const { repo, lane } = checkout;
  const progress = progressPath(checkout.loop);
  if (repo && lane.before.tree && !existsSync(progress) && isInside(repo.top, progress)) {
    await restoreFile(repo, lane.before.tree, gitPathOf(repo, progress));
  }
  return told;
}
