import { InputError } from "../common/errors.ts";
import { plural } from "../common/text.ts";
import { milliseconds, showCost, showCount, showDuration } from "../common/units.ts";
import { DEFAULTS } from "../options/defaults.ts";
import { flagOf, type Settings } from "../options/table.ts";
import type { Ending, Limit } from "../state/events.ts";
import { type Lane, unfinished } from "../state/lane.ts";
import { elapsedAt, type Run } from "../state/run.ts";

const LIMITS: Record<Limit, (amount: number) => string> = {
  max_iterations: (count) => plural(count, "iteration"),
  max_time: showDuration,
  max_tokens: (count) => `${showCount(count)} tokens`,
  max_cost: showCost,
};
const LEAST_FOR_GIT = 10_000;
const NAMES = Object.keys(LIMITS) as Limit[];

/** The iteration cap in force; 0 is none. */
export function capOf({ settings, plan }: Pick<Run, "settings" | "plan">): number {
  const attempts = settings.max_attempts ?? DEFAULTS.attempts;
  if (settings.max_iterations !== undefined || !plan || !settings.prd) return settings.max_iterations ?? 0;
  return Math.min(plan.spent + plan.granted * attempts, plan.ceiling);
}

/** The limits that are set, in words. */
export function showLimits(settings: Settings): string[] {
  return NAMES.filter((limit) => amountOf(settings, limit)).map((limit) => LIMITS[limit](amountOf(settings, limit)));
}

export function nextIteration(run: Run, lane: Lane): number {
  return lane.open ? lane.iteration : run.iteration + 1;
}

/** How much of a limit is left; infinite where there is no limit. */
export function left(run: Run, limit: Limit, now: number): number {
  const total = limit === "max_iterations" ? capOf(run) : amountOf(run.settings, limit);
  return total ? total - spent(run, limit, now) : Number.POSITIVE_INFINITY;
}

/** The first limit that forbids this lane's next iteration. */
export function limitReached(run: Run, lane: Lane, now: number): Ending | undefined {
  const counted = { ...run, iteration: nextIteration(run, lane) - 1 };
  // Sums of cents are inexact.
  const limit = NAMES.find((name) => left(counted, name, now) <= 1e-9);
  if (!limit) return unpriced(run, lane);
  if (limit === "max_iterations") {
    return { status: "max-iterations", limit, reason: `reached the cap of ${LIMITS[limit](capOf(run))}` };
  }
  return {
    status: "budget",
    limit,
    reason: `reached ${flagOf(limit)} (${LIMITS[limit](amountOf(run.settings, limit))})`,
  };
}

/** Limits given to resume are totals. Any other limit that is spent gets its allowance again. */
export function renewLimits(run: Run, settings: Settings, given: Settings): Settings {
  const counted = { ...run, iteration: run.iteration - unfinished(run) };
  const granted: Settings = {};
  for (const limit of NAMES) {
    const total = amountOf(settings, limit);
    const used = spent(counted, limit, 0);
    const exhausted = total <= used + 1e-9;
    if (total && exhausted && given[limit] !== undefined) {
      throw new InputError(
        `${flagOf(limit)} is a total, and this run has used ${LIMITS[limit](used)}. Give more, or leave it out to get the same allowance again.`,
      );
    }
    // A wait that would outlast the time ends a run with some of it unspent.
    const endedIt = run.limit === limit && settings[limit] === run.settings[limit] && given[limit] === undefined;
    if (!total || !(exhausted || endedIt)) continue;
    Object.assign(granted, settingOf(limit, used + (amountOf(run.allowance, limit) || total)));
  }
  return granted;
}

/** A completed run that opens again gets its limits afresh, and those that are given count from here. */
export function freshLimits(run: Run, settings: Settings, given: Settings, limits = NAMES): Settings {
  const granted: Settings = {};
  for (const limit of limits.filter((name) => amountOf(settings, name))) {
    const isNew = given[limit] !== undefined;
    const allowance = (isNew ? 0 : amountOf(run.allowance, limit)) || amountOf(settings, limit);
    Object.assign(granted, settingOf(limit, spent(run, limit, 0) + allowance));
  }
  return granted;
}

function settingOf(limit: Limit, amount: number): Settings {
  return { [limit]: limit === "max_time" ? `${Math.ceil(amount / 1000)}s` : Number(amount.toFixed(6)) };
}

/** An agent that can report cost may still know no price for a model. */
function unpriced({ settings, tokens, cost }: Run, { open, reply }: Lane): Ending | undefined {
  if (!settings.max_cost || !tokens || cost !== undefined || open || !reply || reply.error) return undefined;
  return {
    status: "paused",
    reason: "--max-cost cannot hold, since the agent reported no cost. Resume with --max-cost 0 and another limit",
  };
}

function amountOf(settings: Settings, limit: Limit): number {
  return limit === "max_time" ? milliseconds(settings.max_time) : (settings[limit] ?? 0);
}

function spent(run: Run, limit: Limit, now: number): number {
  if (limit === "max_time") return elapsedAt(run, now);
  return { max_iterations: run.iteration, max_tokens: run.tokens, max_cost: run.cost ?? 0 }[limit];
}

/** How long one git command may take. Past --max-time it has only enough to leave the run in order. */
export function gitTimeout(settings: Settings, timeLeft: number): number {
  const own = milliseconds(settings.verify_timeout ?? DEFAULTS.verifyTimeout) || Number.POSITIVE_INFINITY;
  return Math.max(LEAST_FOR_GIT, Math.min(own, timeLeft));
}
