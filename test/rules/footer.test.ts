import { expect, test } from "vitest";
import { feedbackOn, nextPrompt } from "../../src/rules/footer.ts";
import { findTags } from "../../src/rules/tags.ts";
import { laneOf } from "../../src/state/run.ts";
import { iterations, result, runOf } from "../support/journal.ts";

function promptOf(settings, events = [], text = undefined) {
  const run = runOf(settings, events);
  return nextPrompt("The task", run, laneOf(run, ""), run.iteration + 1, { text, checks: [] });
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
    "ends by itself when `a` passes and existing files matching `t` are unchanged (new tests go in new files) and no test was removed or skipped and a reviewer approves.",
  ],
  [{ verify: ["a", "b"] }, [], "accepted only if `a` passes and `b` passes."],
  [
    { known_failures: true },
    [{ type: "gate", ...result("tests", true, { tolerated: ["c > t"] }) }],
    "to mend them:\n- c > t",
  ],
  [{}, iterations(2, { idle: true }), "The last 2 iterations changed nothing"],
  [{}, [{ type: "steered", note: "Use the logger" }], "newest last. They win over the task:\n- Use the logger"],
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

test("the baseline's failure is in the first prompt, and in that of a story which begins with it", () => {
  const failed = { type: "gate", baseline: true, ...result("a", false, { detail: "why", verbatim: true }) };
  const story = (type) => ({ type: `story-${type}`, id: "A" });
  const told = (...events) =>
    promptOf({ verify: ["a"] }, [failed, ...events.flat()]).includes("was failing:\n\na: failed\n```\nwhy");
  expect(told()).toBe(true);
  expect(told(iterations(1))).toBe(false);
  expect(told(story("started"), iterations(1), story("skipped"), story("started"))).toBe(true);
  expect(told(story("started"), iterations(1, { claimed: true }), story("passed"), story("started"))).toBe(false);
});

test.each([{ yolo: true }, { mode: "session" }])(
  "no commands are listed under %j, where we set no limits",
  (settings) => {
    expect(promptOf(settings)).not.toContain("git add");
  },
);
