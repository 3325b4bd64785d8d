import { agentFrom, missingAgent, workersOf } from "../agents/roster.ts";
import { remove } from "../common/files.ts";
import { openOwnWorktree } from "../delivery/branch.ts";
import { reopenUnfinished } from "../delivery/unfinished.ts";
import { baselinePath } from "../gates/baseline.ts";
import { leaveOutGenerated, moveBaseline } from "../gates/load.ts";
import { runRound } from "../gates/round.ts";
import type { Flags } from "../options/table.ts";
import { Halt } from "../state/events.ts";
import { branchOf } from "../state/run.ts";
import type { Loop } from "../store/loop.ts";
import { takeSlots } from "../store/slots.ts";
import { keepTree, latestSnapshot, takeCheckpoint } from "../workspace/checkpoints/take.ts";
import { recordSecrets } from "../workspace/secrets/mask.ts";
import { finishInterrupted } from "./interrupted.ts";
import { loadWork } from "./load.ts";

const LOADERS = {
  catchUp: () => import("../delivery/catch-up.ts"),
};

/** What comes between starting or resuming a run and its next iteration: agents, work, checkpoint, baseline. */
export async function prepareRun(loop: Loop, flags: Flags = {}): Promise<void> {
  const { reviewer, wrap } = loop.settings;
  const workers = loop.driver.startsAgents ? workersOf(loop.settings) : [];
  const reviewers = reviewer ? [agentFrom(reviewer)] : [];
  // Under --wrap the programs are in another place.
  const missing = !wrap && missingAgent([...workers, ...reviewers]);
  if (missing) throw new Halt(missing);
  await takeSlots(loop);
  await finishInterrupted(loop);
  await recordSecrets(loop);
  if (loop.run.worktree) await openOwnWorktree(loop, loop.run.worktree);
  if (loop.run.isCatchingUp && branchOf(loop.run)) await (await LOADERS.catchUp()).catchUp(loop);
  const work = await loadWork(loop.settings);
  await work.open(loop.main, () => settleBaseline(loop, flags), flags);
}

async function settleBaseline(loop: Loop, flags: Flags): Promise<void> {
  await reopenUnfinished(loop);
  await leaveOutGenerated(loop.main);
  if (!loop.run.first) await takeCheckpoint(loop.main, 0);
  if (!loop.run.failedAtBaseline || flags.new_baseline) await takeBaseline(loop);
  else await moveBaseline(loop.main, { paths: [] });
  if (!flags.new_baseline) return;
  // Each worktree takes its own again as it opens.
  for (const name of Object.keys(loop.run.lanes).filter(Boolean)) remove(baselinePath(loop.main, name));
  loop.record({ type: "baseline-moved" });
}

/** Runs the checks once, and has each gate note what it will compare with. */
async function takeBaseline(loop: Loop): Promise<void> {
  const round = await runRound(loop.main, { purpose: "baseline" });
  await moveBaseline(loop.main, { round });
  const failed = round.results.filter((result) => result.kind === "verify" && !result.ok);
  let { tree } = await latestSnapshot(loop.main);
  const { reviewer, verify } = loop.settings;
  if (!tree && (reviewer || verify) && loop.main.repo) tree = (await keepTree(loop.main, loop.main.repo)).tree;
  loop.record({ type: "baseline", red: failed.map((result) => result.name), tree });
}
