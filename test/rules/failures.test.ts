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
  const wait = (tries, ago = 0) =>
    retryAt({ settings: {}, outage: { tries, since: NOW - ago } }, { message: "down" }, NOW);
  expect([0, 1, 2, 9, 2000].map((tries) => wait(tries) - NOW)).toEqual([5000, 10_000, 20_000, 300_000, 300_000]);
  expect(wait(30, 7_200_000)).toEqual({ status: "failed", reason: "the API has failed for 2h 0m: down" });
});
