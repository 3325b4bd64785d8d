import { gateFingerprint } from "../rules/edits.ts";
import { allPass } from "../rules/endings.ts";
import type { GateResult } from "../state/events.ts";
import type { Checkout } from "../store/checkout.ts";
import { watchingOutput } from "../workspace/ownership/observe.ts";
import { withEditedState } from "./edits.ts";
import type { Gate } from "./gate.ts";
import { isBaseline, isClaim, type Round, type RoundRequest } from "./gate.ts";
import { leaveOutGenerated, loadGates } from "./load.ts";

/** Runs the gates and journals their results. */
export function runRound(checkout: Checkout, request: RoundRequest): Promise<Round> {
  return untilSettled(checkout, request, [check, confirm]);
}

/** For files that have passed the checks already, as the request's results say. */
export function confirmRound(checkout: Checkout, request: RoundRequest): Promise<Round> {
  return untilSettled(checkout, request, [confirm]);
}

type Phase = (checkout: Checkout, round: Round, gates: Gate[]) => Promise<void>;

/** If an edit that was saved meanwhile changed the gates, they run again. */
async function untilSettled(checkout: Checkout, request: RoundRequest, phases: Phase[]): Promise<Round> {
  for (;;) {
    const before = gateFingerprint(checkout.settings);
    const checks = [...new Set([...(checkout.settings.verify ?? []), ...(request.checks ?? [])])];
    const gates = await loadGates({ ...checkout.settings, verify: checks });
    const round: Round = { ...request, checks, results: [...(request.results ?? [])] };
    for (const phase of phases) await phase(checkout, round, gates);
    if (round.results.length) round.halt ??= await withEditedState(checkout, () => undefined);
    if (round.halt || before === gateFingerprint(checkout.settings)) return round;
  }
}

export function recordResult(checkout: Checkout, result: GateResult): GateResult {
  checkout.record({ type: "gate", ...result });
  return result;
}

async function check(checkout: Checkout, round: Round, gates: Gate[]): Promise<void> {
  for (const gate of gates) gate.beginRound?.(checkout, round);
  const runChecks = async () => {
    for (const gate of gates) await collect(checkout, round, gate.check?.(checkout, round));
  };
  const runsCommands = round.checks.length > 0 || !!checkout.settings.holdout;
  await (runsCommands ? watchingOutput(checkout, isBaseline(round), runChecks) : runChecks());
  await leaveOutGenerated(checkout);
}

async function confirm(checkout: Checkout, round: Round, gates: Gate[]): Promise<void> {
  for (const gate of isClaim(round) ? gates : []) {
    if (allPass(round.results)) await collect(checkout, round, gate.confirm?.(checkout, round));
  }
}

async function collect(checkout: Checkout, round: Round, results?: AsyncIterable<GateResult>): Promise<void> {
  for await (const result of results ?? []) {
    checkout.record({ type: "gate", baseline: isBaseline(round) || undefined, ...result });
    round.results.push(result);
  }
}
