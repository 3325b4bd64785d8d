import { expect, test } from "vitest";
import { BY_ESC, isInterrupted } from "../../src/state/events.ts";
import { summaryOf } from "../../src/state/lane.ts";
import { begun, ended, iterations, planOf, result, runOf, START } from "../support/journal.ts";

const paused = (second, late) => ({ type: "ended", status: "paused", reason: "why", second, late });
const resumed = (second) => ({ type: "resumed", mode: "session", session: "t", settings: {}, allowance: {}, second });
const notice = (second) => ({ type: "notice", text: "", second });
const gate = (...args) => ({ type: "gate", ...result(...args) });
const story = (type, id, more) => ({ type: `story-${type}`, id, title: "", ...more });

test.each([
  ["while it runs", [notice(5), paused(9)], 9],
  ["but not while it is paused", [paused(9), resumed(100), notice(101)], 10],
  ["but not up to an ending that was noticed late", [notice(5), paused(100, true)], 5],
  ["up to the last sign of life", [notice(5), { ...paused(100, true), lastActive: START + 13_000 }], 13],
  ["but not up to a note", [notice(5), { type: "steered", note: "n", second: 100 }], 5],
])("time counts %s", (_when, events, seconds) => {
  expect(runOf({}, events).elapsed).toBe(seconds * 1000);
});

test.each([
  ["an ending", [paused(1)], { status: "paused", reason: "why" }],
  ["a resume", [paused(1), resumed(2)], { status: "running", reason: "", mode: "session", session: "t" }],
  ["spend", [1, 2].map((tokens) => ({ type: "spent", tokens, cost: 0.5 })), { tokens: 3, cost: 1 }],
  ["spend with no cost", [{ type: "spent", tokens: 1 }], { tokens: 1, cost: undefined }],
  ["outages", [1, 2].map(() => ({ type: "waiting", outage: true })), { tries: 2 }],
  ["an iteration after outages", [{ type: "waiting", outage: true }, ended(1)], { tries: 0, waiting: undefined }],
  ["a slow check", [gate("a", true, { ms: 60_000 }), gate("b", true, { ms: 59_999 })], { slow: ["a"] }],
  ["a check that became quick", [gate("a", true, { ms: 60_000 }), gate("a", true)], { slow: [] }],
  ["lanes out of order", [begun(2, { lane: "b" }), begun(1, { lane: "a" })], { iteration: 2 }],
  ["an event from a later release", [{ type: "from-the-future" }], { status: "running" }],
])("the run after %s", (_what, events, expected) => {
  expect(runOf({}, events)).toMatchObject(expected);
});

test("only the latest ten notes are kept", () => {
  const notes = [..."abcdefghijkl"].map((note) => ({ type: "steered", note }));
  expect(runOf({}, notes).notes.join("")).toBe("cdefghijkl");
});

test.each([
  ["an unfinished iteration", [begun(1)], { open: true, attempts: 0 }],
  ["two iterations", iterations(2), { open: false, attempts: 2, iteration: 2 }],
  ["a free retry", iterations(1, { excused: true }), { attempts: 0 }],
  ["idleness", iterations(2, { idle: true }), { idle: 2 }],
  ["idleness and a resume", [...iterations(2, { idle: true }), resumed(1)], { idle: 0 }],
  [
    "a story that was set aside",
    [story("started", "A"), ...iterations(1, { feedback: ["old"] }), story("skipped", "A")],
    { story: undefined, attempts: 0, last: { feedback: [] } },
  ],
])("the lane after %s", (_what, events, expected) => {
  expect(runOf({}, events).lanes[""]).toMatchObject(expected);
});

test("a plan counts its stories, and a worktree's lane goes when its story passes", () => {
  const begin = [planOf(3, 1), story("skipped", "S0"), story("started", "S1", { lane: "one" })];
  expect(runOf({}, begin).plan).toMatchObject({ total: 4, passed: 1, streak: 1, setAside: [{ id: "S0" }] });
  const run = runOf({}, begin, story("passed", "S1", { lane: "one" }));
  expect(run.plan.passed).toBe(2);
  expect(run.plan.streak).toBe(0);
  expect("one" in run.lanes).toBe(false);
});

const merge = { type: "gate", kind: "merge", name: "merge", ok: false, summary: "a conflict" };

test.each([
  ["a check that ran again", [gate("a", false), gate("b", true), gate("a", true)], ["b", "a"]],
  ["a conflict that was resolved", [begun(1), merge, ended(1), begun(2), gate("a", true), ended(2)], ["a"]],
  ["a slow check that sat a round out", [gate("a", false, { ms: 60_000 }), begun(1), ended(1)], ["a"]],
  ["another lane's iteration", [gate("a", false), begun(1, { lane: "x" }), ended(1, { lane: "x" })], ["a"]],
  [
    "a story that was set aside",
    [gate("a", true), gate("b", false, { lane: "x" }), story("skipped", "S", { lane: "x" })],
    ["a"],
  ],
  ["a completed run", [merge, gate("a", true), { type: "ended", status: "completed" }], ["a"]],
])("the results that hold after %s", (_what, events, names) => {
  expect(runOf({}, events).gates.map((each) => each.name)).toEqual(names);
});

test.each([
  ["only answers", "one", "Added the cache."],
  [
    "changes files too",
    "two",
    "In a claim that raised a doubt: Added the cache.\n\nAfter more work: The test was wrong.",
  ],
])("the summary of the work stays when the agent %s", (_what, tree, summary) => {
  const turn = (words, left) => [
    { type: "replied", words: `${words}\n<promise>COMPLETE</promise>` },
    { type: "checkpoint", tree: left },
    { type: "asked", doubts: [] },
  ];
  const run = runOf({}, turn("Added the cache.", "one"), turn("The test was wrong.", tree));
  expect(summaryOf(run.lanes[""])).toBe(summary);
});

test.each([
  [{ reason: "its runner is gone", late: true }, true],
  [{ reason: "interrupted (SIGTERM)", signal: "SIGTERM" }, true],
  [{ reason: "interrupted by Ctrl-C", signal: "SIGINT" }, false],
  [{ reason: BY_ESC, late: true }, false],
  [{ reason: "paused by you" }, false],
])("whether a pause %j is an interruption", (ending, expected) => {
  expect(isInterrupted(runOf({}, { type: "ended", status: "paused", ...ending }))).toBe(expected);
});
