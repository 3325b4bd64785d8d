import { expect, test } from "vitest";
import { withAssumptions } from "../../src/state/assumptions.ts";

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
  expect(withAssumptions([], words, { iteration: 1 }).map(({ text }) => text)).toEqual(expected);
});

test("one that is repeated is kept once, from where it was first said", () => {
  const first = withAssumptions([], "I assumed UTC.", { iteration: 1 });
  expect(withAssumptions(first, "I assumed UTC.", { iteration: 2 })).toEqual([
    { text: "I assumed UTC.", iteration: 1 },
  ]);
});
