import { expect, test } from "vitest";
import { standingAssumptions } from "../../src/state/assumptions.ts";
import { begun, runOf } from "../support/journal.ts";

const said = (iteration, words, needs) => [begun(iteration), { type: "replied", iteration, words, needs }];
const noted = (...events) => standingAssumptions(runOf({}, ...events));
const texts = (...events) => noted(...events).map(({ text }) => text);

test.each([
  ["Done. I assumed UTC. Tests pass.", ["I assumed UTC."]],
  ["We've assumed that ids are unique", ["We've assumed that ids are unique"]],
  ["**Assumption:** prices are in cents", ["**Assumption:** prices are in cents"]],
  ["## Assumptions\n- One tenant\n- No proxy\nThe rest is done.", ["One tenant", "No proxy"]],
  ["I assumed UTC. <promise>COMPLETE</promise>", ["I assumed UTC."]],
  ["Assumptions: none", []],
  ["Assumptions\n- None", []],
  ["The parser assumes UTF-8.", []],
  ["```\n// I assume nothing here\n```", []],
])("%j notes %j", (words, expected) => {
  expect(texts(said(1, words))).toEqual(expected);
});

test("one that is repeated is kept once, from where it was first said", () => {
  expect(noted(said(1, "I assumed UTC."), said(2, "I assumed UTC."))).toEqual([
    { text: "I assumed UTC.", iteration: 1 },
  ]);
});

test("one that is marked is not found again by its words", () => {
  const marked = said(1, "<needs-you>I assumed UTC. Check that.</needs-you>", ["I assumed UTC. Check that."]);
  expect(noted(marked)).toEqual([{ text: "I assumed UTC. Check that.", iteration: 1, isMarked: true, number: 1 }]);
});

test("many assumptions do not crowd out what is marked", () => {
  const many = Array.from({ length: 40 }, (_, at) => said(at + 2, `I assumed ${at}.`)).flat();
  expect(texts(said(1, "", ["Anyone can delete a link"]), many)).toContain("Anyone can delete a link");
});

test("one goes with the work that is rolled back, and can be said again", () => {
  const before = [...said(1, "I assumed A."), ...said(2, "I assumed B."), { type: "rolled-back", iteration: 1 }];
  expect(texts(before)).toEqual(["I assumed A."]);
  expect(noted(before, said(3, "I assumed B.")).at(-1)).toEqual({ text: "I assumed B.", iteration: 3 });
});

test("one goes with an attempt that is undone", () => {
  expect(texts(said(1, "I assumed A."), { type: "attempt", iteration: 1, isUndone: true })).toEqual([]);
});

const withdrawing = [
  ...said(1, "", ["No login", "No backup"]),
  { type: "story-started", id: "B" },
  begun(2),
  { type: "replied", iteration: 2, words: "", withdraws: [1, 7] },
];

test("a marked one goes when the agent withdraws it", () => {
  expect(texts(withdrawing)).toEqual(["No backup"]);
});

test.each([
  { type: "rolled-back", iteration: 1 },
  { type: "attempt", iteration: 2, isUndone: true },
  { type: "story-skipped", id: "B" },
])("and is back when that work is gone: $type", (event) => {
  expect(texts(withdrawing, event)).toEqual(["No login", "No backup"]);
});
