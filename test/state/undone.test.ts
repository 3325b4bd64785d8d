import { expect, test } from "vitest";
import { isRolledBack } from "../../src/state/undone.ts";
import { begun, iterations, runOf } from "../support/journal.ts";

const back = (iteration, more) => ({ type: "rolled-back", iteration, ...more });

test.each([
  ["no rollback", [], []],
  ["one to the start", [back(0)], [1, 2, 3]],
  ["one to the middle, and more work", [back(1), begun(4)], [2, 3]],
  ["one into the later work", [back(1), begun(4), begun(5), back(4)], [2, 3, 5]],
  ["one to work that had been rolled back", [back(1), begun(4), back(3)], [4]],
  ["two in a row", [back(2), back(1)], [2, 3]],
])("what is rolled back after %s", (_what, events, expected) => {
  const run = runOf({}, iterations(3), events);
  const all = Array.from({ length: run.iteration }, (_, at) => at + 1);
  expect(all.filter((iteration) => isRolledBack(run.rollbacks, { iteration }))).toEqual(expected);
});

test("a story that ran beside others goes if it is opened again, whatever its iteration", () => {
  const { rollbacks } = runOf({}, iterations(3), back(2, { reopened: ["A"] }));
  expect(isRolledBack(rollbacks, { iteration: 1, story: "A", lane: "a" })).toBe(true);
  expect(isRolledBack(rollbacks, { iteration: 3, story: "B", lane: "b" })).toBe(false);
  expect(isRolledBack(rollbacks, { iteration: 4, story: "A", lane: "a" })).toBe(false);
});

test.each([
  [[back(0)], { bestScore: 10, kept: 0 }],
  [[back(1)], { bestScore: 11, kept: 1 }],
  [[back(1), back(2)], { bestScore: 12, kept: 2 }],
])("a climb counts only what stands after %j", (rollbacks, expected) => {
  const measured = { type: "measured", command: "score", score: 10, summit: {} };
  const gains = [1, 2, 3].flatMap((iteration) => [
    begun(iteration),
    { type: "attempt", iteration, score: 10 + iteration, summit: {} },
  ]);
  expect(runOf({ raise_score: "score" }, measured, gains, rollbacks).climb).toMatchObject(expected);
});

test("a task's doubts go with the claim that raised them", () => {
  const proof = { type: "proof", grade: "doubted", doubts: [{ text: "a test is gone" }] };
  const completed = [...iterations(2), proof, { type: "ended", status: "completed" }];
  expect(runOf({ verify: ["a"], proof: "ask" }, completed, back(2)).proof.doubts).toHaveLength(1);
  expect(runOf({ verify: ["a"], proof: "ask" }, completed, back(1)).proof).toBeUndefined();
});
