import { existsSync } from "node:fs";
import { isInside } from "../../common/files.ts";
import { codeSpan, oneLine, plural } from "../../common/text.ts";
import { recordResult } from "../../gates/round.ts";
import { branchOnDisk, restoreFile } from "../../git/history.ts";
import { gitPathOf } from "../../git/paths.ts";
import { DEFAULTS } from "../../options/defaults.ts";
import { allPass, gaveUp } from "../../rules/endings.ts";
import { isEnding } from "../../state/events.ts";
import type { Loop } from "../../store/loop.ts";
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

  async next(loop, forbidden) {
    if (!loop.laneName) await releaseFinished(loop);
    const next = loop.lane.story ? undefined : await nextStory(loop);
    // The plan's own ending comes before any limit.
    const ending = next && isEnding(next) ? next : forbidden();
    if (ending) return ending;
    const begun = next && !isEnding(next) ? await beginStory(loop, next.story, next.feedback) : undefined;
    if (!loop.laneName) return begun ?? takeSnapshot(loop);
    await lendFiles(loop);
    return takeSnapshot(loop);
  },

  assignment: assignmentOf,

  async inspect(loop) {
    const own = loop.lane.story?.id ?? "";
    // A checklist may lose the item as it is done, and the reviewer must still see it.
    const asGiven = assignmentOf(loop);
    const confirmsOnly = currentStory(loop)?.confirmsOnly;
    const mended = await (loop.laneName ? mendWorktree(loop) : mendMainTree(loop));
    const audit: Audit = loop.laneName ? { flagged: await collectFiles(loop) } : auditPlan(loop);
    const imported = loop.laneName || audit.problem || audit.loosened ? undefined : takeInUsersPlan(loop);
    const others = audit.flagged.filter((id) => id !== own);
    return {
      ...(currentStory(loop) ? assignmentOf(loop) : asGiven),
      partial: own !== FINAL,
      confirmsOnly,
      flagged: audit.flagged.includes(own),
      feedback: [...mended, ...reportPutBack(loop, others)],
      results: audit.problem ? [recordResult(loop, planFault(audit.problem))] : [],
      halt: pauseFor(audit) ?? imported,
    };
  },

  async finish(loop, claim, round, { flagged }) {
    const { story } = loop.lane;
    const ready = story && claim.done && allPass(round.results);
    const landing = ready ? await landStory(loop, story, round) : undefined;
    const accepted = !!landing && !landing.halt && allPass(landing.results);
    const isBlameless = round.results.some((result) => result.question) || landing?.freeRetry;
    return {
      accepted,
      ending: landing?.halt,
      results: [...round.results, ...(landing?.results ?? [])],
      feedback: story && flagged && !accepted ? reportPutBack(loop, [story.id]) : [],
      freeRetry: claim.early || (isBlameless && (loop.lane.freeRetries ?? 0) < MOST_FREE_RETRIES),
    };
  },

  async moveOn(loop, claim, { accepted, results }) {
    const { story, attempts } = loop.lane;
    if (!story) return;
    if (accepted) return recordPassed(loop, story);
    if (claim.blocked) return setAside(loop, story, gaveUp(claim.blocked));
    if (attempts < (loop.settings.max_attempts ?? DEFAULTS.attempts)) return;
    const failed = results.find((result) => !result.ok);
    const why = failed ? ` (${oneLine(`${failed.name}: ${failed.summary}`)})` : "";
    await setAside(loop, story, `not done after ${plural(attempts, "attempt")}${why}`);
  },

  withdrawClaims(loop, stoppedAt) {
    // On another branch, the file is not this run's. Resuming does it then.
    const branch = loop.repo && branchOnDisk(loop.repo);
    if (!branch || branch === loop.run.plan?.branch) putFlagsBack(loop, stoppedAt);
  },

  planUndoing,
  reopen,
  loosened: (loop) => auditPlan(loop).loosened,
};

/** Takes back what an iteration did to the run's own things. Returns what the agent is told. */
async function mendMainTree(loop: Loop): Promise<string[]> {
  const told = [...(await putCommitsBack(loop)), ...restoreLostPlan(loop)];
  const { repo, lane } = loop;
  const progress = progressPath(loop);
  if (repo && lane.before.tree && !existsSync(progress) && isInside(repo.top, progress)) {
    await restoreFile(repo, lane.before.tree, gitPathOf(repo, progress));
  }
  return told;
}
