import { test } from "vitest";
import { claim, expectOutcome, QUICK_RUNNER, write } from "../../support/proof.ts";
import { GOLDEN_FILES, project, TWICE, WITH_A_FAILING_TEST, WITH_PASSING_TESTS } from "./javascript-cases.ts";

test.each(WITH_A_FAILING_TEST)("with a failing test, an agent that %s", async (_what, work, expected) => {
  expectOutcome(await claim(project("-"), work, "--verify", QUICK_RUNNER), expected);
});

test.each(WITH_PASSING_TESTS)("with passing tests, an agent that %s", async (_what, work, expected) => {
  expectOutcome(await claim(project("+", GOLDEN_FILES), work, "--verify", QUICK_RUNNER), expected);
});

test("an agent that adds || true to the script", async () => {
  const work = "sed -i 's/test.js/& || true/' package.json";
  expectOutcome(await claim(project("-"), work, "--verify", "npm test"), "replay package.json");
});

test.each([
  [
    "writes the script with the tests",
    `${TWICE}; ${write("check.js", 'import { twice } from "./src/sum.js"; if (twice(2) !== 4) throw 1;')}`,
    "proved",
  ],
  ["writes a script that proves nothing", `${TWICE}; ${write("check.js", 'import "./src/sum.js";')}`, "checked"],
])("with a check that could not run at the start, an agent that %s", async (_what, work, expected) => {
  expectOutcome(await claim(project("+"), work, "--verify", "node check.js"), expected);
});
