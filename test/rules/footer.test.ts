import { expect, test } from "vitest";
import { feedbackOn, nextPrompt } from "../../src/rules/footer.ts";
import { findTags } from "../../src/rules/tags.ts";
import { laneOf } from "../../src/state/run.ts";
import { begun, ended, iterations, result, runOf } from "../support/journal.ts";

function promptOf(settings, events = [], text = undefined) {
  const run = runOf(settings, events);
  return nextPrompt("The task", run, laneOf(run, ""), run.iteration + 1, { text, checks: [] });
}

const replied = { type: "replied", words: "Half way", error: "it timed out" };

test.each([
  [{ max_iterations: 9 }, [], "Ralph loop, iteration 1 of 9. Nobody"],
  [{}, iterations(1), "Ralph loop, iteration 2. Earlier work is in the files"],
  [{}, [...iterations(2), { type: "rolled-back", iteration: 0 }], "rolled back all earlier work: begin again"],
  [{}, [...iterations(2), { type: "rolled-back", iteration: 1 }], "rolled back the work after iteration 1"],
  [
    {},
    [
      { type: "gate", ...result("a", false, { baseline: true }) },
      ...iterations(1),
      { type: "rolled-back", iteration: 0 },
    ],
    "Before any work, this was failing:\n\na: failed",
  ],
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
    "to fix them:\n- c > t",
  ],
  [{}, iterations(2, { idle: true }), "The last 2 iterations changed nothing"],
  [{}, [{ type: "steered", note: "Use the logger" }], "newest last. They win over the task:\n- Use the logger"],
  [
    {},
    [begun(1), replied],
    "closing words:\n```\nHalf way\n```\n\nThe previous iteration did not finish: it timed out",
  ],
  [{}, iterations(1, { feedback: ["Fix this"] }), "\n\nFix this"],
])("the footer for %j", (settings, events, said) => {
  expect(promptOf(settings, events)).toContain(said);
});

test("the task comes first and whole, then the assignment", () => {
  expect(promptOf({}, [], "Your story")).toMatch(
    /^The task\n\n---\nRalph loop.*\n\n.*<needs-you>.*\n\nYour story\n\nWhen/,
  );
});

test("a session is not told its own closing words", () => {
  expect(promptOf({ mode: "session" }, [begun(1), replied])).not.toContain("Half way");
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

const attempt = (iteration, words, ok = false) => [
  begun(iteration),
  { type: "replied", iteration, words: `${words}\n<promise>COMPLETE</promise>` },
  { type: "gate", ...result("t", ok) },
  ended(iteration),
];
const attempts = (count) => Array.from({ length: count }, (_, at) => attempt(at + 1, `Way ${at + 1}`)).flat();

test("a fresh agent gets a line for each of the last few failed attempts, and the last one's words", () => {
  const prompt = promptOf({ verify: ["t"] }, attempts(7));
  expect(prompt).not.toContain("Way 1");
  expect(prompt).toContain("2. Way 2 → t: failed\n3. Way 3 → t: failed");
  expect(prompt).toContain("6. Way 6 → t: failed\n```");
  expect(prompt).toContain("closing words:\n```\nWay 7\n```");
});

test.each([
  ["a session, which remembers them", { mode: "session" }, attempts(3)],
  ["the next story", {}, [...attempts(3), { type: "story-started", id: "B" }]],
  ["an agent after a rollback", {}, [...attempts(3), { type: "rolled-back", iteration: 0 }]],
])("%s is told of no attempt", (_who, settings, events) => {
  expect(promptOf({ verify: ["t"], ...settings }, events)).not.toContain("Way");
});

test("an iteration that failed nothing is listed only for an agent that takes over", () => {
  const settings = { verify: ["t"], agent: "claude:a,claude:b", escalate: true };
  const events = [...attempt(1, "Looked", true), ...attempt(2, "Looked again", true)];
  expect(promptOf(settings, events)).not.toContain("1. Looked");
  expect(promptOf(settings, [...events, { type: "escalated", level: 1 }])).toMatch(/taken over.*1\. Looked\n/s);
});

test("a line keeps what its agent concluded, and what the reviewer objected to", () => {
  const objection = { type: "gate", ...result("review", false, { kind: "review", detail: "It drops the sign" }) };
  const long = [begun(1), { type: "replied", iteration: 1, words: `${"I looked. ".repeat(99)}Ruled out: X` }];
  const prompt = promptOf({}, [...long, objection, ended(1), ...attempt(2, "Again")]);
  expect(prompt).toContain("Ruled out: X → review: failed: It drops the sign");
});
