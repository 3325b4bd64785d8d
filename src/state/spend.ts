import type { EventOf } from "./events.ts";

const AGENTS_KEPT = 20;

/** What one agent has used, in one role. */
export type Spend = Pick<EventOf<"spent">, "agent" | "reviewer" | "tokens" | "cost">;

export function withSpend(all: Spend[], { agent, reviewer, tokens, cost }: Spend): Spend[] {
  if (!agent) return all;
  const known = all.find((each) => each.agent === agent && each.reviewer === reviewer);
  if (!known) return [...all, { agent, reviewer, tokens, cost }].slice(-AGENTS_KEPT);
  const sum = { tokens: known.tokens + tokens, cost: cost === undefined ? known.cost : (known.cost ?? 0) + cost };
  return all.map((each) => (each === known ? { ...known, ...sum } : each));
}
