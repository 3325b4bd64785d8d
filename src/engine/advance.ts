import { writeAtomic } from "../common/files.ts";
import { withEditedState } from "../gates/edits.ts";
import { capOf, limitReached, nextIteration } from "../rules/budget.ts";
import { stalled } from "../rules/decide.ts";
import type { Ending } from "../rules/events.ts";
import { nextPrompt } from "../rules/prompt.ts";
import type { Loop } from "../store/loop.ts";
import { saveState } from "../store/state-file.ts";
import { takeSnapshot } from "../workspace/checkpoints.ts";
import { currentTask } from "./task.ts";

export interface Work {
  prompt: string;
  /** The story's own checks, which the agent may run. */
  checks: string[];
}

/** What the agent of the current iteration was sent. */
export function sentPath(loop: Loop): string {
  return loop.path("prompt.txt");
}

/** Begins the next iteration, unless a limit, a stall or the driver's own `veto` forbids it. */
export async function advance(loop: Loop, veto?: Ending): Promise<Work | Ending> {
  const forbidden = () => limitReached(loop.run, loop.lane, Date.now()) ?? stalled(loop.run, loop.lane) ?? veto;
  const stories = loop.settings.prd ? await import("./stories.ts") : undefined;
  const ending = stories ? await stories.handOver(loop, forbidden) : forbidden();
  if (ending) return ending;
  // A repeated iteration is measured from where it first began.
  const before = loop.lane.open && loop.lane.before.fingerprint ? loop.lane.before : await takeSnapshot(loop);
  loop.signal.throwIfAborted();
  return withEditedState(loop, (state) => {
    const late = forbidden();
    if (late) return late;
    const iteration = nextIteration(loop.run, loop.lane);
    const story = stories?.briefing(loop);
    const prompt = nextPrompt(currentTask(loop, state.prompt), loop.run, loop.lane, iteration, story?.text);
    writeAtomic(sentPath(loop), prompt, { durable: false });
    loop.record({
      type: "iteration-started",
      iteration,
      cap: capOf(loop.run),
      story: loop.lane.story?.id,
      before: { mark: before.fingerprint, tree: before.tree },
    });
    saveState(loop, state, { iteration: loop.run.iteration });
    return { prompt, checks: story?.checks ?? [] };
  });
}
