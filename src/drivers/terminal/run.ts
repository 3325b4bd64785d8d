import { isatty } from "node:tty";
import { prepareRun } from "../../engine/prepare-run.ts";
import { supervise } from "../../engine/supervise.ts";
import type { Flags } from "../../options/table.ts";
import { keepAwake } from "../../process/awake.ts";
import { ownerOf } from "../../process/owner.ts";
import { watchForSleep } from "../../process/sleep.ts";
import type { Driver } from "../../state/events.ts";
import type { Loop } from "../../store/loop.ts";
import { iterate } from "./iterate.ts";
import { runParallel, usesWorktrees } from "./parallel.ts";

export function runnerDriver(): Driver {
  return { mode: "runner", session: `runner-${process.pid}-${Date.now().toString(36)}`, owner: ownerOf(process.pid) };
}

/** Drives a loop to its ending. It prints nothing: views listen to the journal. */
export async function runLoop(loop: Loop, flags: Flags): Promise<void> {
  const steps = async () => {
    await prepareRun(loop, flags);
    for (;;) {
      const stopped = usesWorktrees(loop) ? await runParallel(loop) : undefined;
      const ending = stopped ?? (await iterate(loop.main));
      if (ending) return ending;
    }
  };
  const releases = [keepAwake(), watchForSleep((ms) => loop.record({ type: "slept", ms }))];
  try {
    await supervise(loop, steps, [0, 1, 2].some(isatty));
  } finally {
    for (const release of releases) release();
  }
}
