import { oneLine } from "../common/text.ts";
import { showCost, showCount } from "../common/units.ts";
import type { Run } from "../state/run.ts";
import type { Spend } from "../state/spend.ts";

type Spending = Pick<Run, "cost" | "spend" | "settings">;

/** An agent that does not know its model's price says that the tokens cost 0. */
function hasNoPrice({ tokens, cost }: Spend): boolean {
  return tokens > 0 && !cost;
}

export function totalCost({ cost, spend = [] }: Spending): string | undefined {
  if (!cost) return undefined;
  return spend.some(hasNoPrice) ? `at least ${showCost(cost)}` : showCost(cost);
}

/** Where more than one agent has worked or might have, or where the total lacks one's cost. */
export function spendByAgent({ cost, spend = [], settings }: Spending): string[] {
  const hasSeveral = settings.escalate || spend.filter(({ reviewer }) => !reviewer).length > 1;
  if (!hasSeveral && !(cost && spend.some(hasNoPrice))) return [];
  return spend.map(({ agent = "", reviewer, tokens, cost }) => {
    const name = `${oneLine(agent)}${reviewer ? " as reviewer" : ""}`;
    return `${name}: ${cost ? showCost(cost) : "no cost reported"}, ${showCount(tokens)} tokens`;
  });
}
