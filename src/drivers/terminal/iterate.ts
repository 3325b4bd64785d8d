import { askAgents } from "../../agents/ask.ts";
import { permissionsIn } from "../../agents/permissions.ts";
import { workersOf } from "../../agents/roster.ts";
import { beginIteration } from "../../engine/begin-iteration.ts";
import { finishIteration } from "../../engine/finish-iteration.ts";
import { type Ending, isEnding } from "../../state/events.ts";
import type { Checkout } from "../../store/checkout.ts";

/** One iteration with a fresh agent. */
export async function iterate(checkout: Checkout): Promise<Ending | undefined> {
  const permissionsFor = (checks: string[]) =>
    checkout.settings.yolo ? undefined : permissionsIn(checkout.dir, checkout.path(), checkout.settings, checks);
  const step = await beginIteration(checkout, { permissionsFor });
  if (isEnding(step)) return step;
  return finishIteration(checkout, await askAgents(checkout, workersOf(checkout.settings), step));
}
