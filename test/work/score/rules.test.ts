import { expect, test } from "vitest";
import { compareSettings } from "../../../src/rules/edits.ts";
import { nextPrompt } from "../../../src/rules/footer.ts";
import { laneOf } from "../../../src/state/run.ts";
import { climbEnding } from "../../../src/work/score/ending.ts";
import { isRealGain, meanOf, TURNS } from "../../../src/work/score/noise.ts";
import { METRIC, readScore } from "../../../src/work/score/reading.ts";
import { begun, ended, result, runOf } from "../../support/journal.ts";

function scoreOf(text, code = 0, terms = { unit: "", code: 0 }) {
  const lines = text.split("\n");
  const score = readScore(
    { code, metric: lines.find((line) => METRIC.test(line)), last: lines.at(-1), lines: lines.length },
    terms,
  );
  return score.value ?? score;
}

test.each([
  ["TOTAL   120   12   90%", 90],
  ["METRIC p95_ms=12.5 over 3 runs\nMETRIC other=1\ndone in 4", 12.5],
  ["delta: -3.5", -3.5],
  ["runs 10-20", 20],
  ["loss=1.5e-3", 0.0015],
  ["1,234,567.5 ops/sec", 1234567.5],
  ["took .5 in utf8", 0.5],
  ["Found 3 errors.", 3],
  ["real 1m2.5s", 62.5],
  ["1,5", expect.stringContaining("two ways")],
  ["1.234,5", expect.stringContaining("two ways")],
  ["12\nall done", expect.stringContaining("no number")],
])("%j scores %j", (text, expected) => {
  expect(scoreOf(text)).toEqual(expected);
});

test("a later reading is put in the start's unit", () => {
  expect(scoreOf("900ms", 0, { unit: "s" })).toBe(0.9);
  expect(scoreOf("2 MiB", 0, { unit: "KiB" })).toBe(2048);
});

test.each([
  ["0", 1, 0, 0],
  ["failed at line 3", 1, 0, "it failed"],
  ["3 errors", 1, 1, 3],
  ["3", 2, 1, "it failed"],
  ["3", null, 0, "it failed"],
])("%j with exit %j, where the start had %j, scores %j", (text, code, atStart, expected) => {
  expect(scoreOf(text, code, { unit: "", code: atStart })).toBe(expected);
});

test("of 2,000 changes with a noise of 5%, few that do nothing are kept, and nearly all gains of 15%", () => {
  let seed = 1;
  const uniform = () => {
    seed = (seed * 48_271) % 2_147_483_647;
    return seed / 2_147_483_647;
  };
  const read = (truth) => truth * (1 + 0.05 * Math.sqrt(-2 * Math.log(uniform())) * Math.cos(2 * Math.PI * uniform()));
  const isKept = (candidate) => {
    if (read(candidate) >= meanOf([100, 100, 100].map(read))) return false;
    const readings = { candidate: [], best: [] };
    for (const side of TURNS) readings[side].push(read(side === "best" ? 100 : candidate));
    return isRealGain(meanOf(readings.best) - meanOf(readings.candidate), readings);
  };
  const share = (candidate) => Array(2000).fill(candidate).filter(isKept).length / 2000;
  expect(TURNS.length + 1).toBeLessThanOrEqual(11);
  expect(share(100)).toBeLessThanOrEqual(0.05);
  expect(share(85)).toBeGreaterThanOrEqual(0.95);
});

const measured = { type: "measured", command: "c", score: 10, unit: "", summit: {} };
const gain = { type: "attempt", score: 5, summit: {}, isGain: true };
const misses = Array(2).fill({ type: "attempt", score: 20 });
const red = { type: "gate", ...result("check", false) };

test.each([
  [{ target_score: 5 }, [measured, gain], false, "completed"],
  [{ target_score: 5 }, [red, measured, gain], false, undefined],
  [{ target_score: 4 }, [measured, gain], true, undefined],
  [{ target_score: 4 }, [measured, gain, ...misses], false, "stalled"],
  [{}, [measured, gain], true, "completed"],
  [{}, [measured, gain, ...misses], false, "completed"],
  [{}, [red, measured, gain, ...misses], false, "stalled"],
  [{}, [measured, ...misses], false, "stalled"],
  [{}, [measured], true, undefined],
])("ending %#", (settings, events, isPromised, status) => {
  expect(climbEnding(runOf({ lower_score: "c", stall_limit: 2, ...settings }, events), isPromised)?.status).toBe(
    status,
  );
});

test.each([
  [{ target_score: 4 }, false],
  [{ target_score: 6 }, true],
  [{ target_score: undefined }, true],
  [{ lower_score: "echo 0" }, true],
])("the edit %j loosens: %j", (edit, loosens) => {
  const before = { lower_score: "c", target_score: 5 };
  expect(compareSettings(before, { ...before, ...edit })).toMatchObject([{ loosens }]);
});

test("with no score, the footer shows the trend of failing tests, and asks for another approach", () => {
  const round = (iteration, count) => [
    begun(iteration),
    {
      type: "gate",
      kind: "tests",
      name: "tests",
      ok: false,
      summary: "failed",
      failing: { count, digest: `${count}` },
    },
    ended(iteration),
  ];
  const footerAfter = (...counts) => {
    const run = runOf({}, ...counts.map((count, at) => round(at + 1, count)));
    return nextPrompt("", run, laneOf(run, ""), 9, { checks: [] });
  };
  expect(footerAfter(6, 5, 5)).toMatch(/round by round: 6 → 5 → 5\.$/);
  expect(footerAfter(6, 5, 5, 5)).toMatch(/3 rounds in a row. Try a different approach/);
});
