import { expect, test } from "vitest";
import { capOf, limitReached, renewLimits } from "../../src/rules/budget.ts";
import { laneOf } from "../../src/state/run.ts";
import { begun, ended, iterations, planOf, runOf, START } from "../support/journal.ts";

const prd = "prd.json";
const spent = (tokens, cost) => ({ type: "spent", tokens, cost });
const stopped = (limit, second) => ({ type: "ended", status: "budget", reason: "", limit, second });

test.each([
  ["no setting", {}, [], 0],
  ["a setting", { max_iterations: 7, prd }, [planOf(4)], 7],
  ["three attempts for each open story", { prd }, [planOf(4, 2)], 12],
  ["--max-attempts", { prd, max_attempts: 1 }, [planOf(4)], 4],
  ["a finished plan, for its final checks", { prd }, [planOf(0, 2)], 3],
  ["an added story", { prd }, [planOf(1), planOf(2, 0, false)], 6],
  ["a free retry", { prd }, [planOf(1), begun(1), ended(1, { excused: true })], 4],
  ["a resumed plan", { prd }, [planOf(2), ...iterations(5), begun(6), planOf(1, 1)], 8],
])("the cap with %s", (_what, settings, events, cap) => {
  expect(capOf(runOf(settings, events))).toBe(cap);
});

test.each([
  [{ max_iterations: 2 }, iterations(1), undefined],
  [{ max_iterations: 2 }, iterations(2), "max_iterations"],
  [{ max_iterations: 2 }, [...iterations(1), begun(2)], undefined],
  [{ max_iterations: 0 }, iterations(99), undefined],
  [{ max_time: "61s" }, [], undefined],
  [{ max_time: "1m" }, [], "max_time"],
  [{ max_tokens: 100 }, [spent(99)], undefined],
  [{ max_tokens: 100 }, [spent(60), spent(40)], "max_tokens"],
  [{ max_cost: 0.8 }, [spent(1, 0.7), spent(1, 0.1)], "max_cost"],
])("a minute into %j", (settings, events, limit) => {
  const run = runOf(settings, events);
  expect(limitReached(run, laneOf(run, ""), START + 60_000)?.limit).toBe(limit);
});

test("--max-cost pauses when an agent reports tokens and no cost", () => {
  const run = runOf({ max_cost: 5 }, begun(1), spent(10), { type: "replied", words: "" }, ended(1));
  expect(limitReached(run, laneOf(run, ""), START)?.status).toBe("paused");
});

test.each([
  ["a spent cap", { max_iterations: 2 }, iterations(2), { max_iterations: 4 }],
  ["a cap with room", { max_iterations: 3 }, iterations(2), {}],
  ["a cap whose last iteration was cut short", { max_iterations: 2 }, [...iterations(1), begun(2)], {}],
  ["overspent tokens", { max_tokens: 100 }, [spent(130)], { max_tokens: 230 }],
  ["time that a wait would have outlasted", { max_time: "1m" }, [stopped("max_time", 20)], { max_time: "80s" }],
])("a bare resume after %s", (_what, settings, events, granted) => {
  expect(renewLimits(runOf(settings, events), settings, {})).toEqual(granted);
});

test("a limit given to resume is a total", () => {
  const run = runOf({ max_iterations: 2 }, iterations(2));
  expect(renewLimits(run, { max_iterations: 3 }, { max_iterations: 3 })).toEqual({});
  expect(() => renewLimits(run, { max_iterations: 2 }, { max_iterations: 2 })).toThrow("has used 2 iterations");
});
