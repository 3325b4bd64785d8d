import { agentFrom, missingAgent, workersOf } from "../agents/roster.ts";
import { InputError } from "../common/errors.ts";
import { updateBaseline } from "../gates/baseline.ts";
import { moveBaseline, watchReports } from "../gates/round.ts";
import { runCheck } from "../gates/verify.ts";
import { Halt } from "../rules/events.ts";
import type { Loop } from "../store/loop.ts";
import { keepTree, takeSnapshot } from "../workspace/checkpoints.ts";

/** What comes between starting or resuming a run and its next iteration: agents, branch, checkpoint, baseline. */
export async function warmUp(loop: Loop, { restart = false, new_baseline = false } = {}): Promise<void> {
  const { reviewer, wrap, prd } = loop.settings;
  const agents = [
    ...(loop.run.mode === "runner" ? workersOf(loop.settings) : []),
    ...(reviewer ? [agentFrom(reviewer)] : []),
  ];
  const missing = wrap ? undefined : missingAgent(agents);
  if (missing) throw new Halt(missing);
  if (prd) await (await import("../plan/workflow/branch.ts")).openPlan(loop, restart);
  if (!loop.run.first) await takeSnapshot(loop, 0);
  if (!loop.run.failedAtBaseline || new_baseline) await takeBaseline(loop);
  else if (loop.settings.protect) await (await import("../gates/protect.ts")).recordProtected(loop, false);
}

/** Runs the checks once, and notes the protected files and the tests. */
async function takeBaseline(loop: Loop): Promise<void> {
  const { verify = [], reviewer } = loop.settings;
  updateBaseline(loop, { tests: undefined });
  const reports = await watchReports(loop);
  const red: string[] = [];
  for (const check of verify) {
    const gate = await runCheck(loop, check, reports);
    loop.record({ type: "gate", baseline: true, ...gate });
    if (!gate.ok) red.push(check);
  }
  if (reports && !reports.cases) {
    const { summary } = reports.gate();
    if (!red.length)
      throw new InputError(
        `--junit: ${summary}. Make a --verify command write it (see docs/gates.md), or correct the path.`,
      );
    loop.notice(`At the start ${summary}, so no test is known yet.`);
  }
  await moveBaseline(loop, { gates: [], reports });
  if (reports?.cases) loop.record({ type: "gate", baseline: true, ...reports.gate() });
  const tree =
    (await takeSnapshot(loop)).tree ?? (reviewer && loop.repo ? (await keepTree(loop, loop.repo)).tree : undefined);
  loop.record({ type: "baseline", red, tree });
}
