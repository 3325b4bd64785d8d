import { askAgents } from "../../agents/ask.ts";
import { permissionsIn } from "../../agents/permissions.ts";
import { labelOf, workersOf } from "../../agents/roster.ts";
import { beginIteration } from "../../engine/begin-iteration.ts";
import { finishIteration } from "../../engine/finish-iteration.ts";
import { reasonToEscalate } from "../../rules/escalation.ts";
import { escalationOf } from "../../state/escalation.ts";
import { type Ending, isEnding } from "../../state/events.ts";
import type { Checkout } from "../../store/checkout.ts";

/** One iteration with a fresh agent. */
export async function iterate(checkout: Checkout): Promise<Ending | undefined> {
  const permissionsFor = (checks: string[]) =>
    checkout.settings.yolo ? undefined : permissionsIn(checkout.dir, checkout.path(), checkout.run, checks);
  const agents = () => workersOf(checkout.settings).slice(escalationOf(checkout.run, checkout.lane).level);
  const step = await beginIteration(checkout, {
    permissionsFor,
    beforePrompt: () => escalateIfDue(checkout),
    agent: () => (checkout.settings.escalate ? agents().map(labelOf)[0] : undefined),
  });
  if (isEnding(step)) return step;
  return finishIteration(checkout, await askAgents(checkout, agents(), step));
}

function escalateIfDue(checkout: Checkout): void {
  const { run, lane } = checkout;
  const reason = reasonToEscalate(run, lane);
  const { level } = escalationOf(run, lane);
  const [present, to] = workersOf(run.settings).slice(level).map(labelOf);
  // In an outage, another has stood in for it.
  const from = lane.reply?.agent ?? present;
  if (reason && from && to) checkout.record({ type: "escalated", level: level + 1, from, to, reason });
}
