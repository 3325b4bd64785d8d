import { codeSpan, oneLine } from "../../common/text.ts";
import { branchOnDisk } from "../../git/history.ts";
import { isEnding } from "../../state/events.ts";
import { isAway } from "../../store/plan-files.ts";
import { takeSnapshot } from "../../workspace/checkpoints/take.ts";
import type { Work } from "../work.ts";
import { putFlagsBack } from "./accepted.ts";
import { openPlan } from "./branch.ts";
import { finishStoryTurn } from "./finish.ts";
import { reopen } from "./history.ts";
import { assignmentOf, beginStory, nextStory, releaseFinished } from "./next.ts";
import { copyPlanIn } from "./plan-files.ts";
import { previewPlan } from "./preflight.ts";
import { planUndoing } from "./undo.ts";

/** A plan's stories, one to a checkout at a time. */
export const work: Work = {
  preview: previewPlan,

  async open(checkout, takeBaseline, flags) {
    await openPlan(checkout, flags);
    await takeBaseline();
    for (const { name } of Object.values(checkout.run.baseline).filter((result) => !result.ok)) {
      checkout.notice(
        `Warning: ${codeSpan(oneLine(name, 100))} fails before any story, and no story passes until it does. The first is told to fix it. If that is not its job, stop and fix it yourself, or tolerate it with --junit and --known-failures.`,
      );
    }
  },

  async next(checkout, forbidden) {
    if (!checkout.name) await releaseFinished(checkout);
    const next = checkout.lane.story ? undefined : await nextStory(checkout);
    // The plan's own ending comes before any limit.
    const ending = next && isEnding(next) ? next : forbidden();
    if (ending) return ending;
    const begun = next && !isEnding(next) ? await beginStory(checkout, next.story, next.feedback) : undefined;
    if (checkout.name) await copyPlanIn(checkout);
    const files = (!checkout.name && begun) || (await takeSnapshot(checkout));
    return { files, assignment: (hasUsersPrompt) => assignmentOf(checkout, hasUsersPrompt) };
  },

  finish: finishStoryTurn,

  async stop(checkout, { stoppedAt }) {
    // On another branch, the file is not this run's. Resuming puts its flags back then.
    const branch = checkout.repo && branchOnDisk(checkout.repo);
    const isHere = !branch || branch === checkout.run.plan?.branch;
    const audit = isHere ? putFlagsBack(checkout, stoppedAt) : undefined;
    return { loosened: audit?.loosened, isAway: isAway(checkout.loop) };
  },

  undo: { plan: planUndoing, reopen },
};
