import type { Flags, Settings } from "../options/table.ts";
import { pick } from "../options/table.ts";
import type { Seat } from "./drivers.ts";
import { DRIVERS, knowsCost } from "./drivers.ts";

/** The project's defaults, less those that the flags replace or that this driver cannot keep. */
export function inherit(
  { prompt, flags, ...seat }: Seat & { prompt: string; flags: Flags },
  defaults: Settings,
): { inherited: Settings; notices: string[] } {
  const inherited = pick(defaults, DRIVERS[seat.mode].keys);
  const notices: string[] = [];
  if (prompt.trim()) delete inherited.prompt_file;
  if (flags.worktree === false) delete inherited.branch;
  if (flags.lower_score) delete inherited.raise_score;
  if (flags.raise_score) delete inherited.lower_score;
  if (flags.agent) delete inherited.agent_command;
  if (flags.agent_command || (flags.agent && !flags.agent.includes(","))) delete inherited.escalate;
  const isItsCheck = (check: string) => !!inherited.verify?.includes(check) || /junit|\.xml/i.test(check);
  if (inherited.junit && inherited.verify && flags.verify && !flags.junit && !flags.verify.some(isItsCheck)) {
    notices.push("junit in .claude/ralph.yaml goes with its own verify, so it is left out. To keep it, add --junit.");
    delete inherited.junit;
    delete inherited.known_failures;
  }
  if (!knowsCost(seat) && inherited.max_cost) {
    notices.push("max_cost in .claude/ralph.yaml does not hold in a session without Ralph's mod. Use --max-tokens.");
    delete inherited.max_cost;
  }
  return { inherited, notices };
}
