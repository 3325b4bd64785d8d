import { expect, test } from "vitest";
import { classify, retryAt } from "../../src/agents/failures.ts";
import { runOf } from "../support/journal.ts";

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
  ["429 rate_limit: Your usage allocation has been disabled by your admin", "access"],
  ["You've hit your Opus limit", "outage"],
  ["Selected model is at capacity. Please try a different model.", "outage"],
  ["You hit your spend cap", "credit"],
  ['{"message": "Check your plan and billing details", "status": "RESOURCE_EXHAUSTED"}', "outage"],
  ['429 {"code": "insufficient_quota", "message": "Try again later"}', "credit"],
  ["API Error: 400 Output blocked by content filtering policy", "filter"],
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

test.each([
  ["You're out of usage credits · resets 8:06pm", new Date(2030, 0, 11, 20, 6)],
  ["billing_error: out of extra usage, resets 23:30", new Date(2030, 0, 10, 23, 30)],
  ["Weekly limit reached · resets Mon 9am", new Date(2030, 0, 14, 9)],
  ["Spend cap hit. Your limit will reset at 2030-01-12T08:00:00Z.", new Date(Date.UTC(2030, 0, 12, 8))],
])("whatever its words, '%s' is a wait", (message, date) => {
  expect(classify(message, NOW)).toMatchObject({ cause: "outage", resetAt: date.getTime() });
});

test.each([
  ["server_error 500", "The billing service is down", "outage"],
  ["oauth_org_not_allowed 403", "Try again later", "access"],
  ["invalid_request 400", "Prompt is too long", "context"],
  ["invalid_request 400", "Output blocked by content filtering policy", "filter"],
])("with the code %s, '%s' is %s", (hint, message, cause) => {
  expect(classify(message, NOW, hint).cause).toBe(cause);
});

test.each([
  ["2030-01-10T09:00Z", "5-hour limit · resets 12:45pm (Europe/Berlin)", "2030-01-10T11:45Z"],
  ["2030-01-10T22:00Z", "session limit · resets 3am (Asia/Kolkata)", "2030-01-11T21:30Z"],
  ["2030-01-11T02:00Z", "Opus limit · resets 11pm (America/Los_Angeles)", "2030-01-11T07:00Z"],
  ["2030-03-30T22:00Z", "Sonnet limit · resets 4am (Europe/Berlin)", "2030-03-31T02:00Z"],
  ["2030-12-24T09:00Z", "weekly limit · resets Dec 26, 3:45pm (Europe/Berlin)", "2030-12-26T14:45Z"],
  ["2030-12-30T09:00Z", "weekly limit · resets Jan 2 at 12am (UTC)", "2031-01-02T00:00Z"],
  ["2030-01-10T09:00Z", "limit. Your quota will reset after 4h28m20s.", "2030-01-10T13:28:20Z"],
  [
    "2030-01-10T09:00Z",
    `quota: ${"see billing. ".repeat(40)}\nPlease retry in 15.002899939s.`,
    "2030-01-10T09:00:15.003Z",
  ],
  ["2030-01-10T09:00Z", "rate limit. Please try again in 250ms.", "2030-01-10T09:00:00.250Z"],
])("at %s, %s", (now, message, reset) => {
  const failure = classify(`You've hit your ${message}`, Date.parse(now));
  expect(failure).toMatchObject({ cause: "outage", resetAt: Date.parse(reset) });
});

test("a zone that is not known gives no time, and the usual retries", () => {
  const failure = classify("You've hit your weekly limit · resets 3pm (Mars/Olympus)", NOW);
  expect(failure.cause).toBe("outage");
  expect(failure.resetAt).toBeUndefined();
});

test("a next try on another day is shown with its date", () => {
  const run = runOf({ max_time: "1h" });
  expect(retryAt(run, { message: "", resetAt: NOW + 2 * 3_600_000 }, NOW).reason).toContain("Jan 11, 01:00:01");
});

test("waits grow to five minutes, and end in failure after two hours", () => {
  const retry = (tries) => retryAt({ settings: {}, tries }, { message: "down" }, NOW);
  const waits = Array.from({ length: 29 }, (_, tries) => (retry(tries) - NOW) / 1000);
  expect(waits.slice(0, 8)).toEqual([5, 10, 20, 40, 80, 160, 300, 300]);
  expect(Math.floor(waits.reduce((sum, wait) => sum + wait) / 60)).toBe(120);
  expect(retry(29)).toEqual({ status: "failed", reason: "the API still fails after two hours of retries: down" });
});
