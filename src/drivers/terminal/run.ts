import { isatty } from "node:tty";
import { finishBranch } from "../../delivery/finish.ts";
import { prepareRun } from "../../engine/prepare-run.ts";
import { supervise } from "../../engine/supervise.ts";
import type { Flags } from "../../options/table.ts";
import { keepAwake } from "../../process/awake.ts";
import { ownerOf } from "../../process/owner.ts";
import { watchForSleep } from "../../process/sleep.ts";
import { startWatchdog } from "../../process/watchdog.ts";
import { isCiOpen } from "../../state/ci.ts";
import type { Driver, Ending } from "../../state/events.ts";
import type { Loop } from "../../store/loop.ts";
import { iterate } from "./iterate.ts";
import { runParallel, usesWorktrees } from "./parallel.ts";

const LOADERS = {
  ci: () => import("./await-ci.ts"),
};

export function runnerDriver(): Driver {
  return { mode: "runner", session: `runner-${process.pid}-${Date.now().toString(36)}`, owner: ownerOf(process.pid) };
}

/** Drives a loop to its ending. It prints nothing: views listen to the journal. */
export async function runLoop(loop: Loop, flags: Flags): Promise<void> {
  const hasTerminal = [0, 1, 2].some(isatty);
  const releases = [
    keepAwake(),
    startWatchdog(),
    watchForSleep((ms) => loop.run.status === "running" && loop.record({ type: "slept", ms })),
  ];
  try {
    if (loop.run.status === "running") await supervise(loop, () => work(loop, flags), hasTerminal);
    else await finishBranch(loop);
    while (isCiOpen(loop.run) && (await (await LOADERS.ci()).awaitCi(loop, runnerDriver(), hasTerminal)))
      await supervise(loop, () => work(loop, {}), hasTerminal);
  } finally {
    for (const release of releases) release();
  }
}

async function work(loop: Loop, flags: Flags): Promise<Ending> {
  await prepareRun(loop, flags);
  for (;;) {
    const stopped = usesWorktrees(loop) ? await runParallel(loop) : undefined;
    const ending = stopped ?? (await iterate(loop.main));
    if (ending) return ending;
  }
}
