import { gateFingerprint } from "../rules/edits.ts";
import { allPass } from "../rules/endings.ts";
import type { GateResult } from "../state/events.ts";
import type { Checkout } from "../store/checkout.ts";
import { watchingOutput } from "../workspace/ownership/observe.ts";
import { withEditedState } from "./edits.ts";
import { isBaseline, isClaim, type Round, type RoundRequest } from "./gate.ts";
import { leaveOutGenerated, loadGates } from "./load.ts";

/** Runs the gates and journals their results. If an edit saved meanwhile changed them, it runs them again. */
export async function runRound(checkout: Checkout, request: RoundRequest): Promise<Round> {
  for (;;) {
    const before = gateFingerprint(checkout.settings);
    const round = await runOnce(checkout, request);
    if (round.results.length) round.halt ??= await withEditedState(checkout, () => undefined);
    if (round.halt || before === gateFingerprint(checkout.settings)) return round;
  }
}

export function recordResult(checkout: Checkout, result: GateResult): GateResult {
  checkout.record({ type: "gate", ...result });
  return result;
}

async function runOnce(checkout: Checkout, request: RoundRequest): Promise<Round> {
  const checks = [...new Set([...(checkout.settings.verify ?? []), ...(request.checks ?? [])])];
  const gates = await loadGates({ ...checkout.settings, verify: checks });

  const round: Round = { ...request, checks, results: [...(request.results ?? [])] };
  const baseline = isBaseline(round) || undefined;
  const collect = async (results?: AsyncIterable<GateResult>) => {
    for await (const result of results ?? []) {
      checkout.record({ type: "gate", baseline, ...result });
      round.results.push(result);
    }
  };

  const checking = request.isCheckedAlready ? [] : gates;
  for (const gate of checking) gate.beginRound?.(checkout, round);
  const runChecks = async () => {
    for (const gate of checking) await collect(gate.check?.(checkout, round));
  };
  await (checks.length || checkout.settings.holdout ? watchingOutput(checkout, !!baseline, runChecks) : runChecks());
  await leaveOutGenerated(checkout);
  if (!isClaim(round)) return round;
  for (const gate of gates) {
    if (allPass(round.results)) await collect(gate.confirm?.(checkout, round));
  }
  return round;
}
