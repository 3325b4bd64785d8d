import { InputError } from "../../common/errors.ts";
import { pathFrom } from "../../common/files.ts";
import { oneLine } from "../../common/text.ts";
import { unlessRefused } from "../../git/git.ts";
import { headOf } from "../../git/history.ts";
import { isProofOn } from "../../options/gates.ts";
import { readClaim } from "../../rules/claims.ts";
import { outcomeOf, stalled } from "../../rules/endings.ts";
import { keepTree, latestSnapshot, saveLeftOut } from "../../workspace/checkpoints/take.ts";
import { recordCheckout } from "../../workspace/ownership/observe.ts";
import { takeInUserChanges } from "../../workspace/ownership/user-changes.ts";
import { repoOf, requireNoOperation } from "../../workspace/repo.ts";
import { refusePlanFlags } from "../task/work.ts";
import type { Work } from "../work.ts";
import { briefing } from "./briefing.ts";
import { conclude, leaveBest } from "./conclude.ts";
import { finishRestore } from "./files.ts";
import { scriptsOfScore } from "./gaming.ts";
import { scoreAttempt, scoreTurn } from "./keep-or-undo.ts";
import { measureBest } from "./measure.ts";
import { addToBest, keepOthersChanges } from "./others.ts";

const SHARED =
  "An attempt that is undone takes with it whatever changed in this checkout meanwhile. To go on working here, use ralph run --worktree.";

/** A score to improve: what gains is kept, and the rest is undone. */
export const work: Work = {
  async preview({ dir, repo, settings, flags }) {
    refusePlanFlags(flags);
    if (!repo || !(await unlessRefused(headOf(repo))))
      throw new InputError(
        "A score needs git and a commit, to undo an attempt. Type: git init && git add -A && git commit",
      );
    if (!settings.worktree) await requireNoOperation(repo);
    const scripts = scriptsOfScore({ top: repo.top, folder: pathFrom(repo.top, dir), files: [] }, "before", settings);
    const held = `An edit to ${oneLine(scripts.join(", "))} is undone, since the score's command runs that. To allow it: --judge-files '!FILE'`;
    return {
      checks: [],
      notices: [
        ...(settings.worktree ? [] : [{ once: SHARED }]),
        ...(scripts.length && isProofOn(settings) ? [{ once: held }] : []),
      ],
      firstIteration: () => ({ events: [], assignment: briefing({ settings }) }),
    };
  },

  async open(checkout, takeBaseline) {
    await recordCheckout(checkout, repoOf(checkout), checkout.run.worktree?.base);
    await takeInUserChanges(checkout, (changes) => addToBest(checkout, changes));
    await finishRestore(checkout);
    await takeBaseline();
  },

  async next(checkout, forbidden) {
    await finishRestore(checkout);
    await measureBest(checkout);
    if (!checkout.lane.open) {
      // A pause came between an attempt and its score.
      const halt =
        checkout.run.climb?.isUnscored && (await scoreAttempt(checkout, await keepOthersChanges(checkout), [])).halt;
      if (halt) return halt;
      saveLeftOut(checkout.loop, "attempt", await keepTree(checkout, repoOf(checkout)));
    }
    const failing = stalled(checkout.run, checkout.lane);
    if (failing?.status === "failed") return failing;
    const { ending } = checkout.run.climb?.mayBeAtEnd ? await conclude(checkout, !!checkout.run.recheck) : {};
    return ending ?? forbidden() ?? { files: await latestSnapshot(checkout), assignment: () => briefing(checkout.run) };
  },

  async finish(checkout, turn) {
    const claim = readClaim(checkout.run, checkout.lane.iteration, turn, turn.sent, false);
    const { isKept, halt, feedback: told = [] } = await scoreTurn(checkout);
    const feedback = [...(claim.passedOver ? [claim.passedOver] : []), ...told];
    if (halt) return { claimed: claim.done, results: [], feedback, ending: halt };
    const submission = { task: turn.task, summary: turn.words, isLastChance: turn.isLastChance };
    const { ending, results } = claim.blocked
      ? { ending: outcomeOf(claim, []), results: [] }
      : await conclude(checkout, claim.done, submission);
    if (claim.done && !ending && !results.length)
      feedback.push("Your promise does not end the loop: the score or a gate is not there yet.");
    return { claimed: claim.done, accepted: isKept, ending, results, feedback };
  },

  async stop(checkout, { isFinal, stopPoint }) {
    if (isFinal) await leaveBest(checkout, stopPoint);
    return {};
  },
};
