// When, under --escalate, the next agent takes over.

import { plural } from "../common/text.ts";
import { DEFAULTS } from "../options/defaults.ts";
import type { Attempt } from "../state/attempts.ts";
import { escalationOf } from "../state/escalation.ts";
import type { Lane } from "../state/lane.ts";
import type { Run } from "../state/run.ts";
import { claimsOf } from "./claims.ts";
import { DRIVERS } from "./drivers.ts";

const PATIENCE = 3;

/** While an agent is left to take over, no stall ends the run. */
export function canEscalate(run: Run, lane: Lane): boolean {
  return !!run.settings.escalate && DRIVERS[run.mode].startsAgents && agentsLeft(run, lane) > 0;
}

function agentsLeft(run: Run, lane: Lane): number {
  return (run.settings.agent ?? "").split(",").length - escalationOf(run, lane).level - 1;
}

/** Why the next agent takes the next iteration, if it does. */
export function reasonToEscalate(run: Run, lane: Lane): string | undefined {
  if (!canEscalate(run, lane)) return undefined;
  const { stall_limit, max_attempts = DEFAULTS.attempts } = run.settings;
  const dry = run.climb?.iterationsWithoutGain ?? 0;
  if (stall_limit && dry >= stall_limit) return `no gain in ${plural(dry, "iteration")}, which would end the climb`;
  if (stall_limit && lane.idle >= stall_limit)
    return `${plural(lane.idle, "idle iteration")} in a row would have stalled the run`;
  const { attempts } = escalationOf(run, lane);
  const rounds = attempts ? (lane.tried?.past ?? []).slice(-attempts) : [];
  // Each agent that is left gets one of the story's attempts.
  const attemptsLeft = lane.story && rounds.length > 0 ? max_attempts - lane.attempts : Number.POSITIVE_INFINITY;
  if (attemptsLeft <= 1) return "this is the story's last attempt";
  if (attemptsLeft <= agentsLeft(run, lane)) return `the story has ${attemptsLeft} attempts left`;
  if (rounds.filter((round) => wasRefused(run, round)).length >= PATIENCE) return `${PATIENCE} claims were refused`;
  const last = rounds.at(-1)?.failed;
  const same = rounds.slice(-PATIENCE).filter(({ failed }) => last && failed?.digest === last.digest);
  return same.length === PATIENCE ? `${PATIENCE} rounds in a row had the very same failures` : undefined;
}

/** Where every iteration counts as a claim, a check that still fails is only work in progress. */
function wasRefused(run: Run, { claimed, failed }: Attempt): boolean {
  return claimed && !!failed && (claimsOf(run) !== "always" || !failed.kinds.includes("verify"));
}
