import { expect, test } from "vitest";
import { claimsOf, readClaim } from "../../src/rules/claims.ts";
import { deniedOutright, isIdle, outcomeOf, stalled } from "../../src/rules/endings.ts";
import { iterations, result, runOf } from "../support/journal.ts";
import { DONE } from "../support/project.ts";

const BLOCKED = "<promise>BLOCKED - no key</promise>";
const failingAtStart = { type: "baseline", red: ["check"] };

test.each([
  [{ mode: "session" }, [], []],
  [{}, [], ["COMPLETE"]],
  [{ mode: "session", verify: ["check"] }, [], ["COMPLETE"]],
  [{ mode: "session", protect: ["test"] }, [], ["COMPLETE"]],
  [{ verify: ["check"] }, [failingAtStart], "always"],
  [{ verify: ["another"] }, [failingAtStart], ["COMPLETE"]],
  [{ reviewer: "codex" }, [], "always"],
  [{ reviewer: "codex", prd: "prd.json" }, [], ["COMPLETE"]],
  [{ verify: ["check"], completion_promise: ["A", "B"] }, [failingAtStart], ["A", "B"]],
])("with %j after %j, a claim is %j", (settings, events, claims) => {
  expect(claimsOf(runOf(settings, events))).toEqual(claims);
});

test.each([
  ["the promise", {}, { reply: DONE }, false, { done: true }],
  ["no promise", {}, { reply: "Working" }, false, { done: false }],
  ["a set flag", {}, { reply: "" }, true, { done: true }],
  ["an error after the promise", {}, { reply: DONE, error: "timed out" }, true, { done: false }],
  ["both tags", {}, { reply: `${BLOCKED}\n${DONE}` }, false, { done: false, blocked: "no key" }],
  ["BLOCKED alone", {}, { reply: "<promise>BLOCKED</promise>" }, false, { done: false, blocked: "no reason given" }],
  ["anything, with a reviewer", { reviewer: "codex" }, { reply: "" }, false, { done: true }],
])("reading %s", (_what, settings, turn, flagged, claim) => {
  expect(readClaim(runOf(settings), 1, turn, "", flagged)).toEqual(claim);
});

test.each([
  [{ min_iterations: 2 }, DONE, "at least 2 iterations"],
  [{ min_iterations: 2 }, BLOCKED, "at least 2 iterations"],
  [{}, `I will not say ${DONE} yet`, "a mere mention"],
  [{}, "<promise>DONE</promise>", '"DONE" is not this loop\'s promise'],
])("with %j, %j is passed over", (settings, reply, why) => {
  const claim = readClaim(runOf(settings), 1, { reply }, "", false);
  expect(claim.done).toBe(false);
  expect(claim.blocked).toBeUndefined();
  expect(claim.passedOver).toContain(why);
});

test.each([
  [{ done: true }, [], "completed"],
  [{ done: true }, [result("a", true)], "completed"],
  [{ done: true }, [result("a", true), result("b", false)], undefined],
  [{ done: false }, [result("a", true)], undefined],
  [{ done: false, blocked: "why" }, [result("a", true)], "blocked"],
])("the claim %j with the results %j ends as %s", (claim, results, status) => {
  expect(outcomeOf(claim, results)?.status).toBe(status);
});

test.each([
  [["it's"], false, "To allow that, type: ralph resume --allow 'it'\\''s'"],
  [["npm i"], true, undefined],
  [["npm i"], undefined, undefined],
  [[], false, undefined],
])("denied %j, with files changed: %s", (denied, changed, advice) => {
  expect(deniedOutright({ reply: "", denied }, changed)?.reason.split(". ")[1]).toBe(advice);
});

test.each([
  [["ls"], false, true],
  [[], false, true],
  [["ls", "new"], false, false],
  [["ls"], true, false],
  [["ls"], undefined, false],
  [undefined, false, false],
])("after calling ls, the calls %j with files changed: %s are idle: %s", (calls, changed, idle) => {
  const { lanes } = runOf({}, iterations(1, { calls: ["ls"] }));
  expect(isIdle(lanes[""], { reply: "", calls }, changed)).toBe(idle);
});

test.each([
  [3, 2, undefined, undefined],
  [3, 3, undefined, "stalled"],
  [0, 9, undefined, undefined],
  [3, 3, "exit code 1", "failed"],
])("--stall-limit %i after %i idle iterations with the error %s: %s", (stall_limit, count, error, status) => {
  const run = runOf({ stall_limit }, iterations(count, { idle: true }), { type: "replied", words: "", error });
  expect(stalled(run, run.lanes[""])?.status).toBe(status);
});
