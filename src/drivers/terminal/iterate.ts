import { askAgents } from "../../agents/ask.ts";
import { workersOf } from "../../agents/roster.ts";
import { advance } from "../../engine/begin-iteration.ts";
import { boundary } from "../../engine/finish-iteration.ts";
import { type Ending, isEnding } from "../../state/events.ts";
import type { Loop } from "../../store/loop.ts";

/** One iteration with a fresh agent. */
export async function iterate(loop: Loop): Promise<Ending | undefined> {
  const step = await advance(loop);
  if (isEnding(step)) return step;
  return boundary(loop, await askAgents(loop, workersOf(loop.settings), step));
}
