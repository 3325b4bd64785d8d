import { InputError } from "../common/errors.ts";
import { isSet } from "../options/option.ts";
import { flagOf, type SettingKey, type Settings, scoreCommand } from "../options/table.ts";
import type { Seat } from "./drivers.ts";
import { DRIVERS, knowsCost } from "./drivers.ts";

const NEEDS: [SettingKey, SettingKey, string][] = [
  ["junit", "verify", '--verify "the command that writes the report"'],
  ["known_failures", "junit", "--junit FILE"],
  ["story", "prd", "--prd FILE"],
  ["branch", "worktree", "--worktree"],
];

/** Refuses settings that cannot work together. `inTerminal` is the command for a run that a session cannot hold. */
export function checkSettings(settings: Settings, seat: Seat, inTerminal = "ralph resume"): void {
  const has = (key: SettingKey) => isSet(settings[key]);
  for (const [key, needed, fix] of NEEDS) {
    if (has(key) && !has(needed)) throw new InputError(`${flagOf(key)} needs ${flagOf(needed)}. Add ${fix}`);
  }
  checkClimb(settings);
  const { min_iterations = 0, max_iterations, max_cost } = settings;
  if (max_iterations && min_iterations > max_iterations) {
    throw new InputError(
      `--min-iterations ${min_iterations} is above the cap of ${max_iterations}. Lower it, or raise --max-iterations.`,
    );
  }
  if (settings.proof === "strict" && !has("verify") && !has("holdout") && !has("prd")) {
    throw new InputError('--proof strict needs a check. Add --verify "your test command"');
  }
  const { startsAgents } = DRIVERS[seat.mode];
  if (startsAgents && settings.escalate && (settings.agent_command || !settings.agent?.includes(","))) {
    throw new InputError(
      "--escalate needs two agents in --agent, and no --agent-command. Add --agent claude:sonnet,claude:opus, or --escalate=false",
    );
  }
  if (max_cost && !knowsCost(seat)) {
    throw new InputError(
      "--max-cost cannot hold in a session without Ralph's mod, since only that learns the cost. Use --max-tokens (with --max-cost 0 if it was saved), or ralph run.",
    );
  }
  const obstacle = !startsAgents && whyNotInSession(settings);
  if (obstacle) throw new InputError(`${obstacle}. In a terminal, type: ${inTerminal}`);
}

function whyNotInSession({ worktree, holdout, sandbox, wrap, ci }: Settings): string | undefined {
  if (worktree) return "This run has a worktree of its own, which a session cannot use";
  if (isSet(holdout)) return "This run has a --holdout, which a session cannot hide";
  if (sandbox || wrap) return "This run is confined, which a session cannot be";
  return ci ? "This run waits for CI, which a session cannot" : undefined;
}

function checkClimb(settings: Settings): void {
  const { lower_score, raise_score, target_score, prd, no_checkpoints } = settings;
  if (!scoreCommand(settings)) {
    if (target_score === undefined) return;
    throw new InputError("--target-score needs a score. Add --lower-score CMD or --raise-score CMD");
  }
  if (lower_score && raise_score)
    throw new InputError("--lower-score and --raise-score are both given. Keep one of them.");
  if (prd) throw new InputError("A loop improves a score or works through a plan, not both. Leave out one of them.");
  if (no_checkpoints)
    throw new InputError("A score needs checkpoints, to undo an attempt. Leave out --no-checkpoints.");
}
