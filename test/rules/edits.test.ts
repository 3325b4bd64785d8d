import { expect, test } from "vitest";
import { compareSettings } from "../../src/rules/edits.ts";

test.each([
  [{}, { verify: ["a"] }, false],
  [{ verify: ["a"] }, { verify: ["b", "a"] }, false],
  [{ verify: ["a", "b"] }, { verify: ["a"] }, true],
  [{ verify: ["a"] }, { verify: ["a || true"] }, true],
  [{}, { protect: ["test", "!test/snap"] }, false],
  [{ protect: ["test"] }, { protect: ["test", "!test/snap"] }, true],
  [{ protect: ["test", "!test/snap"] }, { protect: ["test"] }, false],
  [{ protect: ["test"] }, {}, true],
  [{}, { junit: "a.xml" }, false],
  [{ junit: "a.xml" }, { junit: "b.xml" }, true],
  [{}, { known_failures: true }, true],
  [{ known_failures: true }, { known_failures: false }, false],
  [{}, { reviewer: "codex" }, false],
  [{ reviewer: "codex" }, { reviewer: "amp" }, true],
  [{}, { prd: "prd.json" }, true],
  [{}, { story: "A" }, true],
  [{ max_iterations: 5 }, {}, false],
  [{ verify_timeout: "1m" }, { verify_timeout: "9m" }, false],
])("from %j to %j loosens a gate: %s", (before, after, loosens) => {
  expect(compareSettings(before, after).map((change) => change.loosens)).toEqual([loosens]);
});

test("a switch that is off and an empty list are the same as no key", () => {
  expect(compareSettings({}, { known_failures: false, verify: [] })).toEqual([]);
});

test("a change is put in words", () => {
  expect(compareSettings({ verify: ["a"] }, {})[0].text).toBe('verify: ["a"] → (none)');
});
