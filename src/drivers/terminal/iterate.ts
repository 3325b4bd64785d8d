import { askAgents } from "../../agents/ask.ts";
import { workersOf } from "../../agents/roster.ts";
import { advance } from "../../engine/begin-iteration.ts";
import { boundary } from "../../engine/finish-iteration.ts";
import { type Ending, isEnding } from "../../state/events.ts";
import type { Checkout } from "../../store/checkout.ts";

/** One iteration with a fresh agent. */
export async function iterate(checkout: Checkout): Promise<Ending | undefined> {
  const step = await advance(checkout);
  if (isEnding(step)) return step;
  return boundary(checkout, await askAgents(checkout, workersOf(checkout.settings), step));
}
