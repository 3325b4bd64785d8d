import { expect, test } from "vitest";
import { spendByAgent, totalCost } from "../../src/views/spend.ts";

const worker = { agent: "qwen", tokens: 900 };
const reviewer = { agent: "claude", reviewer: true, tokens: 100, cost: 0.5 };

test("a total that lacks an agent's cost says so, and names who spent what", () => {
  const run = { cost: 0.5, spend: [worker, reviewer], settings: {} };
  expect(totalCost(run)).toBe("at least $0.50");
  expect(spendByAgent(run)).toEqual(["qwen: no cost reported, 900 tokens", "claude as reviewer: $0.50, 100 tokens"]);
});

test("tokens that cost 0 have no known price", () => {
  const run = { cost: 0, spend: [{ ...worker, cost: 0 }], settings: {} };
  expect(totalCost(run)).toBeUndefined();
  expect(spendByAgent(run)).toEqual([]);
});

test("a worker and a reviewer that both report cost have one total", () => {
  const run = { cost: 1.5, spend: [{ ...worker, cost: 1 }, reviewer], settings: {} };
  expect(totalCost(run)).toBe("$1.50");
  expect(spendByAgent(run)).toEqual([]);
});
