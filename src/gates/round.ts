import { gateFingerprint } from "../rules/edits.ts";
import { allPass } from "../rules/endings.ts";
import type { GateResult } from "../state/events.ts";
import type { Loop } from "../store/loop.ts";
import { watchingOutput } from "../workspace/ownership/observe.ts";
import { withEditedState } from "./edits.ts";
import { isBaseline, isClaim, type Round, type RoundRequest } from "./gate.ts";
import { leaveOutGenerated, loadGates } from "./load.ts";

/** Runs the gates and journals their results. If an edit saved meanwhile changed them, it runs them again. */
export async function runRound(loop: Loop, request: RoundRequest): Promise<Round> {
  for (;;) {
    const before = gateFingerprint(loop.settings);
    const round = await runOnce(loop, request);
    if (round.results.length) round.halt ??= await withEditedState(loop, () => undefined);
    if (round.halt || before === gateFingerprint(loop.settings)) return round;
  }
}

export function recordResult(loop: Loop, result: GateResult): GateResult {
  loop.record({ type: "gate", ...result });
  return result;
}

async function runOnce(loop: Loop, request: RoundRequest): Promise<Round> {
  const checks = [...new Set([...(loop.settings.verify ?? []), ...(request.checks ?? [])])];
  const gates = await loadGates({ ...loop.settings, verify: checks });

  const round: Round = { ...request, checks, results: [...(request.results ?? [])] };
  const baseline = isBaseline(round) || undefined;
  const collect = async (results?: AsyncIterable<GateResult>) => {
    for await (const result of results ?? []) {
      loop.record({ type: "gate", baseline, ...result });
      round.results.push(result);
    }
  };

  const checking = request.isCheckedAlready ? [] : gates;
  for (const gate of checking) gate.beginRound?.(loop, round);
  const runChecks = async () => {
    for (const gate of checking) await collect(gate.check?.(loop, round));
  };
  await (checks.length || loop.settings.holdout ? watchingOutput(loop, !!baseline, runChecks) : runChecks());
  await leaveOutGenerated(loop);
  if (!isClaim(round)) return round;
  for (const gate of gates) {
    if (allPass(round.results)) await collect(gate.confirm?.(loop, round));
  }
  return round;
}
