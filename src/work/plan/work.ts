import { existsSync } from "node:fs";
import { isInside } from "../../common/files.ts";
import { codeSpan, oneLine, plural } from "../../common/text.ts";
import { recordResult } from "../../gates/round.ts";
import { branchOnDisk, restoreFile } from "../../git/history.ts";
import { gitPathOf } from "../../git/paths.ts";
import { DEFAULTS } from "../../options/defaults.ts";
import { allPass, gaveUp } from "../../rules/endings.ts";
import { isEnding } from "../../state/events.ts";
import type { Checkout } from "../../store/checkout.ts";
import { progressPath } from "../../store/plan-files.ts";
import { takeSnapshot } from "../../workspace/checkpoints/take.ts";
import type { Work } from "../work.ts";
import {
  type Audit,
  auditPlan,
  pauseFor,
  planFault,
  putFlagsBack,
  reportPutBack,
  restoreLostPlan,
} from "./accepted.ts";
import { setAside } from "./aside.ts";
import { BUILT_IN_PROMPT } from "./assignment.ts";
import { openPlan } from "./branch.ts";
import { putCommitsBack, reopen } from "./history.ts";
import { takeInUsersPlan } from "./import.ts";
import { landStory } from "./land.ts";
import { assignmentOf, beginStory, currentStory, FINAL, nextStory, recordPassed, releaseFinished } from "./next.ts";
import { collectFiles, lendFiles } from "./plan-files.ts";
import { previewPlan } from "./preflight.ts";
import { ralphPromptBeside } from "./prompt-beside.ts";
import { planUndoing } from "./undo.ts";
import { mendWorktree } from "./worktree.ts";

const MOST_FREE_RETRIES = 10;

/** A plan's stories, one to a lane at a time. */
export const work: Work = {
  defaultTask: BUILT_IN_PROMPT,

  defaults(dir, settings, prompt) {
    const file = prompt.trim() ? undefined : ralphPromptBeside(dir, settings);
    return file ? { prompt_file: file } : {};
  },

  preview: previewPlan,

  open: openPlan,

  warnings({ run }) {
    const failing = Object.values(run.baseline).filter((result) => !result.ok);
    return failing.map(
      ({ name }) =>
        `Warning: ${codeSpan(oneLine(name, 100))} fails before any story, and no story passes until it does. The first is told to mend it. If that is not its job, stop and mend it yourself, or tolerate it with --junit and --known-failures.`,
    );
  },

  async next(checkout, forbidden) {
    if (!checkout.name) await releaseFinished(checkout);
    const next = checkout.lane.story ? undefined : await nextStory(checkout);
    // The plan's own ending comes before any limit.
    const ending = next && isEnding(next) ? next : forbidden();
    if (ending) return ending;
    const begun = next && !isEnding(next) ? await beginStory(checkout, next.story, next.feedback) : undefined;
    if (!checkout.name) return begun ?? takeSnapshot(checkout);
    await lendFiles(checkout);
    return takeSnapshot(checkout);
  },

  assignment: assignmentOf,

  async inspect(checkout) {
    const own = checkout.lane.story?.id ?? "";
    // A checklist may lose the item as it is done, and the reviewer must still see it.
    const asGiven = assignmentOf(checkout);
    const confirmsOnly = currentStory(checkout)?.confirmsOnly;
    const mended = await (checkout.name ? mendWorktree(checkout) : mendMainTree(checkout));
    const audit: Audit = checkout.name ? { flagged: await collectFiles(checkout) } : auditPlan(checkout);
    const imported = checkout.name || audit.problem || audit.loosened ? undefined : takeInUsersPlan(checkout);
    const others = audit.flagged.filter((id) => id !== own);
    return {
      ...(currentStory(checkout) ? assignmentOf(checkout) : asGiven),
      partial: own !== FINAL,
      confirmsOnly,
      flagged: audit.flagged.includes(own),
      feedback: [...mended, ...reportPutBack(checkout, others)],
      results: audit.problem ? [recordResult(checkout, planFault(audit.problem))] : [],
      halt: pauseFor(audit) ?? imported,
    };
  },

  async finish(checkout, claim, round, { flagged }) {
    const { story } = checkout.lane;
    const ready = story && claim.done && allPass(round.results);
    const landing = ready ? await landStory(checkout, story, round) : undefined;
    const accepted = !!landing && !landing.halt && allPass(landing.results);
    const isBlameless = round.results.some((result) => result.question) || landing?.freeRetry;
    return {
      accepted,
      ending: landing?.halt,
      results: [...round.results, ...(landing?.results ?? [])],
      feedback: story && flagged && !accepted ? reportPutBack(checkout, [story.id]) : [],
      freeRetry: claim.early || (isBlameless && (checkout.lane.freeRetries ?? 0) < MOST_FREE_RETRIES),
    };
  },

  async moveOn(checkout, claim, { accepted, results }) {
    const { story, attempts } = checkout.lane;
    if (!story) return;
    if (accepted) return recordPassed(checkout, story);
    if (claim.blocked) return setAside(checkout, story, gaveUp(claim.blocked));
    if (attempts < (checkout.settings.max_attempts ?? DEFAULTS.attempts)) return;
    const failed = results.find((result) => !result.ok);
    const why = failed ? ` (${oneLine(`${failed.name}: ${failed.summary}`)})` : "";
    await setAside(checkout, story, `not done after ${plural(attempts, "attempt")}${why}`);
  },

  withdrawClaims(checkout, stoppedAt) {
    // On another branch, the file is not this run's. Resuming does it then.
    const branch = checkout.repo && branchOnDisk(checkout.repo);
    if (!branch || branch === checkout.run.plan?.branch) putFlagsBack(checkout, stoppedAt);
  },

  planUndoing,
  reopen,
  loosened: (checkout) => auditPlan(checkout).loosened,
};

/** Takes back what an iteration did to the run's own things. Returns what the agent is told. */
async function mendMainTree(checkout: Checkout): Promise<string[]> {
  const told = [...(await putCommitsBack(checkout)), ...restoreLostPlan(checkout)];
  const { repo, lane } = checkout;
  const progress = progressPath(checkout.loop);
  if (repo && lane.before.tree && !existsSync(progress) && isInside(repo.top, progress)) {
    await restoreFile(repo, lane.before.tree, gitPathOf(repo, progress));
  }
  return told;
}
