import { remove, sizeOf } from "../common/files.ts";
import { MB } from "../common/limits.ts";
import { digest, oneLine, plural } from "../common/text.ts";
import { passedAtBaseline } from "../state/baseline.ts";
import type { GateResult } from "../state/events.ts";
import type { Checkout } from "../store/checkout.ts";
import { failedInOrder, runForResult } from "../workspace/commands/result.ts";
import { type Gate, isClaim, type Round } from "./gate.ts";

export const gate: Gate = {
  async *check(checkout, round) {
    for (const check of round.checks.filter((each) => isDue(checkout, round, each))) {
      const first = await runCheck(checkout, check, round);
      const mayRetry = isClaim(round) && passedAtBaseline(checkout.lane, check);
      yield first.ok || !mayRetry ? first : await tryAgain(checkout, first, round);
    }
  },
};

function isDue({ run, lane }: Checkout, { purpose }: Round, check: string): boolean {
  if (purpose === "progress") return !run.slow.includes(check);
  if (purpose === "story") return !run.settings.verify?.includes(check) && passedAtBaseline(lane, check) === undefined;
  return true;
}

async function tryAgain(checkout: Checkout, first: GateResult, round: Round): Promise<GateResult> {
  checkout.notice(
    `Trying ${oneLine(first.name, 100)} once more: it passed at the baseline, and has now ${first.summary}`,
  );
  const second = await runCheck(checkout, first.name, round, "-again");
  return second.ok ? { ...second, flaky: true, summary: `${second.summary}, on a second try` } : second;
}

async function runCheck(
  checkout: Checkout,
  check: string,
  { reports, purpose }: Round,
  logSuffix = "",
): Promise<GateResult> {
  // A noisy check must not fill the disk overnight.
  const earlier = checkout.run.gates.findLast((result) => result.name === check)?.log;
  if (earlier && sizeOf(earlier) > 10 * MB) remove(earlier);

  const { code, ...outcome } = await runForResult(
    checkout,
    check,
    `check-${digest(check)}${purpose === "story" ? "-before" : logSuffix}`,
  );
  const result = { kind: "verify", name: check, ...outcome };
  const { tolerated = 0 } = reports?.after(check, { code, log: outcome.log }) ?? {};
  if (!tolerated || !failedInOrder(code)) return result;
  return { ...result, ok: true, summary: `passed but for ${plural(tolerated, "known failure")}`, detail: undefined };
}
