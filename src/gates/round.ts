import type { GateResult } from "../rules/events.ts";
import type { Loop } from "../store/loop.ts";
import type { ReportWatch } from "./report.ts";
import type { Submission } from "./review.ts";
import { runCheck } from "./verify.ts";

export interface Round {
  gates: GateResult[];
  reports?: ReportWatch;
}

export interface RoundRequest {
  /** Without a claim, slow checks are left out. */
  claimed: boolean;
  /** A story's own checks. */
  checks?: string[];
  /** With one, the reviewer is asked once all else has passed. */
  submission?: Submission;
}

/** Protect, then the checks and the test list, then review. A gate's libraries load only if it is set. */
export async function runGates(loop: Loop, { claimed, checks = [], submission }: RoundRequest): Promise<Round> {
  const { protect = [], verify = [], reviewer } = loop.settings;
  const gates: GateResult[] = [];
  const note = (gate: GateResult) => gates.push(recordGate(loop, gate));
  const guard = protect.length ? (await import("./protect.ts")).checkProtected : undefined;
  if (guard) note(await guard(loop));

  const all = [...new Set([...verify, ...checks])];
  const due = all.filter((check) => claimed || !loop.run.slow.includes(check));
  const reports = await watchReports(loop);
  for (const check of due) note(await runCheck(loop, check, reports));
  if (reports && due.length === all.length) note(reports.gate());

  const passing = () => claimed && gates.every((gate) => gate.ok);
  // A check is code that the agent can edit, so it may itself have rewritten a protected file.
  const again = guard && due.length && passing() ? await guard(loop) : undefined;
  if (again?.ok === false) note(again);
  if (reviewer && submission && passing())
    note(await (await import("./review.ts")).review(loop, reviewer, submission, gates));
  return { gates, reports };
}

export function recordGate(loop: Loop, gate: GateResult): GateResult {
  loop.record({ type: "gate", ...gate });
  return gate;
}

export async function watchReports(loop: Loop): Promise<ReportWatch | undefined> {
  const { junit } = loop.settings;
  return junit ? new (await import("./report.ts")).ReportWatch(loop, junit) : undefined;
}

/** Makes the files and this round's tests what later rounds compare with. */
export async function moveBaseline(loop: Loop, { reports }: Round): Promise<void> {
  reports?.accept();
  if (loop.settings.protect?.length) await (await import("./protect.ts")).recordProtected(loop, true);
}
