import type { FailedRun } from "../../project/test-runners.ts";
import { runnersIn, TEST_RUNNERS } from "../../project/test-runners.ts";
import type { TestCase } from "./test-case.ts";
import { hasRun, isStandIn } from "./test-case.ts";

/** How to fix a failed run that ended before all its tests had run; undefined if it was whole. */
export function whyNotWhole(run: Omit<FailedRun, "hasStandIn">, cases: TestCase[]): string | undefined {
  const failures = cases.map(({ message = "" }) => message).filter(Boolean);
  const seen = { ...run, output: [run.output, ...failures].join("\n"), hasStandIn: cases.some(isStandIn) };
  const [, fix] = TEST_RUNNERS.flatMap(({ stops }) => stops).find(([shows]) => shows(seen)) ?? [];
  return fix ?? (cases.filter(hasRun).every(isStandIn) ? "Fix what keeps the tests from loading" : undefined);
}

/** Whether the reports that a check left alone are as good as new. */
export function keepsReports({ command, output }: Omit<FailedRun, "hasStandIn">): boolean {
  const started = runnersIn(command).map(({ runner }) => runner);
  return TEST_RUNNERS.some(
    (runner) => runner.keepsReports && (started.includes(runner) || runner.keepsReports.test(output)),
  );
}
