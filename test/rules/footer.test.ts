import { expect, test } from "vitest";
import { feedbackOn, nextPrompt } from "../../src/rules/prompt.ts";
import { laneOf } from "../../src/rules/run.ts";
import { findTags } from "../../src/rules/tags.ts";
import { iterations, result, runOf } from "../support/journal.ts";

function promptOf(settings, events = [], assignment = undefined) {
  const run = runOf(settings, events);
  return nextPrompt("The task", run, laneOf(run, ""), run.iteration + 1, assignment);
}

const replied = { type: "replied", words: "Half way", error: "it timed out" };

test.each([
  [{ max_iterations: 9 }, [], "Ralph loop, iteration 1 of 9. Nobody"],
  [{}, iterations(1), "Ralph loop, iteration 2. Earlier work is in the files"],
  [{ mode: "session" }, [], "This loop has no promise to end it"],
  [{ completion_promise: ["A", "B"] }, [], "`<promise>A</promise>` or `<promise>B</promise>` on its own line"],
  [{ prd: "prd.json" }, [], "When the story is truly done"],
  [
    { verify: ["a"], protect: ["t"], junit: "j", reviewer: "codex" },
    [],
    "ends by itself when `a` passes and existing files matching `t` are unchanged and no test was removed or skipped and a reviewer approves.",
  ],
  [{ verify: ["a", "b"] }, [], "accepted only if `a` passes and `b` passes."],
  [{}, iterations(2, { idle: true }), "The last 2 iterations changed nothing"],
  [{}, [{ type: "steered", note: "Use the logger" }], "newest last:\n- Use the logger"],
  [{}, [replied], "closing words:\n```\nHalf way\n```\n\nThe previous iteration did not finish: it timed out"],
  [{}, iterations(1, { feedback: ["Mend this"] }), "\n\nMend this"],
])("the footer for %j", (settings, events, said) => {
  expect(promptOf(settings, events)).toContain(said);
});

test("the task comes first and whole, then the assignment", () => {
  expect(promptOf({}, [], "Your story")).toMatch(/^The task\n\n---\nRalph loop.*\n\nYour story\n\nWhen/);
});

test("a session is not told its own closing words", () => {
  expect(promptOf({ mode: "session" }, [replied])).not.toContain("Half way");
});

test("quoting the footer claims nothing", () => {
  expect(findTags(promptOf({}), "promise").map((tag) => tag.meant)).toEqual([false, false]);
});

test.each([
  [[result("a", true)], true, []],
  [[result("a", false)], true, ["Not accepted as done, because:", "a: failed"]],
  [[result("a", false, { log: "a.log" })], false, ["Failing now:", "a: failed\nFull log: a.log"]],
])("the feedback on %j", (results, claimed, feedback) => {
  expect(feedbackOn(results, claimed)).toEqual(feedback);
});

test("feedback is bounded, however much fails", () => {
  const results = Array.from({ length: 50 }, (_, at) => result(`check ${at}`, false, { detail: "x".repeat(9000) }));
  expect(feedbackOn(results, true).join("").length).toBeLessThan(6500);
});
