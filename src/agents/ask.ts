import { setTimeout as sleep } from "node:timers/promises";
import { left } from "../rules/budget.ts";
import type { Turn } from "../rules/claims.ts";
import { Halt } from "../state/events.ts";
import type { Checkout } from "../store/checkout.ts";
import { SWITCHED_OFF } from "../store/runs.ts";
import { ownState } from "../store/state-file.ts";
import { type Ask, callAgent } from "./call.ts";
import { type Failure, retryAt } from "./failures.ts";
import { type Agent, cannotRun, labelOf, workersOf } from "./roster.ts";

/** Usage limits that we know of, so that an agent is not asked again before its time. */
const limited = new Map<string, Failure>();

/** Gets one turn out of the first agent that can work, waiting while none can. */
export async function askAgents(checkout: Checkout, agents: Agent[], ask: Ask): Promise<Turn> {
  const hasSeveral = workersOf(checkout.settings).length > 1;
  for (;;) {
    const failures: Failure[] = [];
    for (const [index, agent] of agents.entries()) {
      const key = labelOf(agent);
      let failure = limited.get(key);
      if ((failure?.resetAt ?? 0) <= Date.now()) {
        const turn = await callAgent(checkout, agent, ask);
        if (!turn.failure) return { ...turn, agent: key };
        failure = turn.failure;
        if (failure.cause !== "outage") throw new Halt(cannotRun(agent, failure));
        // Tries that fail late cost money too.
        if (Math.min(left(checkout.run, "max_cost", 0), left(checkout.run, "max_tokens", 0)) <= 0)
          return { ...turn, error: failure.message };
        limited.set(key, failure);
        const next = agents[index + 1];
        if (next) checkout.notice(`${key} is unavailable, so ${labelOf(next)} stands in: ${failure.message}`);
      }
      if (failure) failures.push(hasSeveral ? { ...failure, message: `${key}: ${failure.message}` } : failure);
    }
    const [soonest] = failures.sort((a, b) => (a.resetAt ?? 0) - (b.resetAt ?? 0));
    if (soonest) await waitOut(checkout, soonest);
  }
}

/** Waits until an outage is worth another try, or halts the loop. No iteration is spent. */
export async function waitOut(checkout: Checkout, failure: Failure, stillNeeded = () => true): Promise<void> {
  const until = retryAt(checkout.run, failure, Date.now());
  if (typeof until !== "number") throw new Halt(until);
  checkout.record({ type: "waiting", reason: failure.message, until, outage: (failure.resetAt ?? 0) <= Date.now() });
  // By the clock, in short steps: a laptop may sleep, and the user may pause.
  while (Date.now() < until && stillNeeded()) {
    await sleep(Math.min(250, until - Date.now()));
    checkout.signal.throwIfAborted();
    if (ownState(checkout.loop)?.state?.fields.active === false) throw new Halt(SWITCHED_OFF);
  }
}
