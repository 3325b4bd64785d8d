// What the next agent is told of how the checks have gone.

import { codeSpan, oneLine } from "../common/text.ts";
import type { Lane } from "../state/lane.ts";
import type { Run } from "../state/run.ts";
import type { Trend } from "../state/trend.ts";

const SAME_FAILURES_LIMIT = 3;

export function trendLines({ gates }: Run, { trend = {}, checkpoint, iteration }: Lane): string[] {
  const broken = gates.filter(({ kind, ok }) => kind === "verify" && !ok);
  const regressions = broken.flatMap(({ name, iteration: failedIn }) => {
    const last = trend.passed && Object.hasOwn(trend.passed, name) ? trend.passed[name] : undefined;
    if (!last || failedIn !== iteration || last.iteration >= iteration) return [];
    const how = last.tree && checkpoint ? `: \`git diff ${last.tree.slice(0, 12)} ${checkpoint.slice(0, 12)}\`` : ".";
    return `${codeSpan(oneLine(name, 100))} passed after iteration ${last.iteration}, and fails now. Compare with that iteration${how}`;
  });
  return [...regressions, ...failingTrend(trend)];
}

function failingTrend({ failing = [] }: Trend): string[] {
  const last = failing.at(-1);
  if (!last?.count || failing.length < 2) return [];
  const recent = failing.filter(({ iteration }) => iteration > 0).slice(-SAME_FAILURES_LIMIT);
  const isStuck = recent.length === SAME_FAILURES_LIMIT && recent.every(({ digest }) => digest === last.digest);
  const advice = ` The very same tests have failed ${SAME_FAILURES_LIMIT} rounds in a row. Try a different approach.`;
  return [`Failing tests, round by round: ${failing.map(({ count }) => count).join(" → ")}.${isStuck ? advice : ""}`];
}
