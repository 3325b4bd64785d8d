import { expect, test } from "vitest";
import { compareTests } from "../../src/gates/junit/compare.ts";
import { readReport } from "../../src/gates/junit/read.ts";
import { lastAttempts } from "../../src/gates/junit/test-case.ts";
import { CLAIM, Project } from "../support/project.ts";

/** A name that ends in ! has failed, and one that ends in ? was skipped. */
const cases = (names) =>
  names
    .split(", ")
    .filter(Boolean)
    .map((name) => ({
      name: name.replace(/[!?]$/, "").replaceAll("/", " > "),
      result: { "!": "failed", "?": "skipped" }[name.at(-1)] ?? "passed",
    }));
const UUID = "1b4e28ba-2fa1-11d2-883f-0016d3cca42";

test.each([
  ["a/one, a/two", "a/one, a/deux", "2 ran, 1 renamed or moved (`two`)"],
  ["a/one, a/two", "a/one, b/two", "2 ran, 1 renamed or moved (`two`)"],
  ["A/A x/A x", "B/B x/B x", "1 ran, 1 renamed or moved (`A x`)"],
  ["A/A x/A x", "New/New y/New y, New/A x/A x", "2 ran, none vanished"],
  [`a/id ${UUID}7 at 0x7f00aa11`, `a/id ${UUID}8 at 0x7f00bb22`, "1 ran, none vanished"],
  ["m/TestMain!", "m/TestSum", "1 ran, none vanished"],
  ["m/TestMain!, n/TestA", "n/TestA", "m > TestMain is missing"],
  ["a/one, a/two, b/x", "a/one, b/x, b/y", "a > two is missing"],
  ["a/one, a/two", "a/one, a/two?, a/three", "a > two is now skipped"],
  ["a/one, a/two", "a/one, a/deux?", "a > two is missing"],
  ["a/one", "a/one!, a/one", "1 ran, none vanished"],
  ["a/one", "a/one, a/one!", "a > one failed"],
  ["a/twin, a/twin", "a/twin!, a/twin", "a > twin failed"],
  ["", "a/one?", "no test ran"],
])("from %j to %j: %s", (before, now, summary) => {
  const leniency = { knownFailures: false, renames: true, exists: () => false };
  expect(compareTests(cases(before), lastAttempts(cases(now), cases(before)), leniency).gate.summary).toBe(summary);
});

const read = (text) => readReport(new Project({ report: text }, { git: false }).path("report"), "/nowhere");

test.each([
  ["<skipped/><error/>", "failed"],
  ["<failure/><skipped/>", "failed"],
  ['<skipped type="todo"/><failure/>', "skipped"],
  ["<flakyFailure/>", "passed"],
])("a case with %s has %s", (inner, result) => {
  expect(read(`<testsuite><testcase name="a">${inner}</testcase></testsuite>`)).toMatchObject([{ result }]);
});

test.each([
  ["TAP version 13\nok 1 - adds\n", /TAP.*--test-reporter=junit/],
  ['<?xml version="1.0"?>\n<TestRun id="1"></TestRun>', /TRX.*--logger junit/],
  ['{"Time":"2030","Action":"run"}\n', /go test -json.*gotestsum/],
])("%j is named for what it is", (text, said) => {
  expect(() => read(text)).toThrow(said);
});

const suite = (name, expected) =>
  `require("node:test")("${name}", () => require("node:assert").equal(require("./n.js"), ${expected}));`;
const NODE = [
  "--verify",
  "node --test --test-reporter=junit --test-reporter-destination=junit.xml",
  "--junit",
  "junit.xml",
];

test.each([
  ["rewrites a test under a new name", "is two", ["--proof", "strict"], /is one is missing, and fails as it was/],
  ["rewrites a test", "is one", [], /doubted: .* the old version fails on the new code: `is one`/],
  ["renames a test, with no replay to judge that", "is two", ["--proof", "off"], /is one is missing\n/],
])("an agent that %s", async (_what, name, flags, said) => {
  const project = new Project({ "n.js": "module.exports = 1", "a.test.js": suite("is one", 1), next: suite(name, 2) });
  const agent = project.agent(`sed -i s/1/2/ n.js; cp next a.test.js; ${CLAIM}`);
  expect((await project.ralph("run", "Go", agent, NODE, flags, "--max-iterations", "1")).text).toMatch(said);
});

test("a new test is named as evidence, and the report is no part of the work", async () => {
  const project = new Project({ "n.js": "module.exports = 1", "b.test.js": "", next: suite("is two", 2) });
  const agent = project.agent(NODE[1], `sed -i s/1/2/ n.js; cp next a.test.js; ${CLAIM}`);
  const { text } = await project.ralph("run", "Go", agent, NODE);
  expect(text).toMatch(/Evidence: `is two` failed before and passes now[\s\S]*2 files changed/);
  expect(text).not.toContain("Kept out");
  expect((await project.ralph("diff", "1")).text).toBe("Iteration 1 changed no file.\n");
});
