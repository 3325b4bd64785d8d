import { expect, test } from "vitest";
import { classify, retryAt } from "../../src/rules/failures.ts";

const NOW = new Date(2030, 0, 10, 23, 0).getTime();

test.each([
  ["unexpected status 401 Unauthorized: Incorrect API key provided., url: http://127.0.0.1:5000/v1", "login"],
  ["[API Error: Request had invalid authentication credentials.]", "login"],
  ["Quota exceeded. Check your plan and billing details.", "credit"],
  ["Rate limit exceeded: You exceeded your current quota, please check your plan and billing details", "credit"],
  ["You exceeded your current quota, please check your plan and billing details. Please retry in 31s.", "outage"],
  ["exceeded retry limit, last status: 429 Too Many Requests", "outage"],
  ["Rate limit reached for this API key", "outage"],
  ["We’re currently experiencing high demand, which may cause temporary errors.", "outage"],
  [
    "[API Error: Resource has been exhausted (e.g. check quota).]\nPlease wait, or switch to another /auth method",
    "outage",
  ],
  ["[API Error: An internal error has occurred.]", "outage"],
  ["Network error: Could not connect to 127.0.0.1:401", "outage"],
  ["The model `x` does not exist", "model"],
  ["Prompt is too long", "context"],
  ["Something odd", "other"],
])("%s is %s", (message, cause) => {
  expect(classify(message, NOW).cause).toBe(cause);
});

test.each([
  ["6:01 AM", new Date(2030, 0, 11, 6, 1)],
  ["11:30 PM", new Date(2030, 0, 10, 23, 30)],
  ["Jan 14th, 2030 12:05 AM", new Date(2030, 0, 14, 0, 5)],
])("a usage limit lifts at %s", (time, date) => {
  const failure = classify(`You’ve hit your usage limit. Purchase more credits or try again at ${time}.`, NOW);
  expect(failure).toMatchObject({ cause: "outage", resetAt: date.getTime() });
});

test("waits grow to five minutes, and end in failure after two hours", () => {
  const retry = (tries) => retryAt({ settings: {}, tries }, { message: "down" }, NOW);
  const waits = Array.from({ length: 29 }, (_, tries) => (retry(tries) - NOW) / 1000);
  expect(waits.slice(0, 8)).toEqual([5, 10, 20, 40, 80, 160, 300, 300]);
  expect(Math.floor(waits.reduce((sum, wait) => sum + wait) / 60)).toBe(120);
  expect(retry(29)).toEqual({ status: "failed", reason: "the API still fails after two hours of retries: down" });
});
