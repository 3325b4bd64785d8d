import { InputError } from "../common/errors.ts";
import { unlessRefused } from "../git/git.ts";
import { DEFAULTS } from "../options/defaults.ts";
import { flagOf } from "../options/table.ts";
import { outcomeOf } from "../rules/decide.ts";
import { latestSnapshot } from "../workspace/checkpoints.ts";
import { acceptUserChanges } from "../workspace/standstill.ts";
import { takeStock } from "../workspace/withheld.ts";
import type { Work } from "./work.ts";

/** One task, given again until it is done. */
export const work: Work = {
  defaults: () => ({ max_iterations: DEFAULTS.iterations }),

  async preview(_place, _settings, _mode, flags) {
    const planOnly = (["restart", "parallel"] as const).find((key) => flags[key]);
    if (planOnly) throw new InputError(`${flagOf(planOnly)} needs a plan. Add --prd FILE`);
    return { checks: [], firstIteration: () => ({ events: [] }) };
  },

  async open(loop) {
    if (loop.repo) await unlessRefused(takeStock(loop, loop.repo));
    await unlessRefused(acceptUserChanges(loop));
  },

  next: async (loop, forbidden) => forbidden() ?? latestSnapshot(loop),

  assignment: () => ({ checks: [] }),

  inspect: async () => ({ checks: [], flagged: false, results: [], feedback: [] }),

  async finish(_loop, claim, { results }) {
    const ending = outcomeOf(claim, results);
    return { accepted: ending?.status === "completed", ending, results, feedback: [] };
  },
};
