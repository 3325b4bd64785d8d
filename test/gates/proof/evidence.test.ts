import { expect, test } from "vitest";
import { newExits, tryExits } from "../../../src/gates/proof/exits.ts";
import { CLAIM, Project } from "../../support/project.ts";
import { append, claim, expectOutcome, QUICK_RUNNER, REASON, withQuickRunner, write } from "../../support/proof.ts";

const testOf = (name, body, module = "sum") => `import assert from "node:assert";
import { readFileSync } from "node:fs";
import test from "node:test";
import * as lib from "../src/${module}.js";
test("${name}", () => {
  ${body};
});
`;

function project(files = {}) {
  const made = new Project({
    "package.json": { type: "module" },
    "src/sum.js": "export function sum(a, b) {\n  return a + b;\n}\n",
    "test/sum.test.js": testOf("adds", "assert.equal(lib.sum(1, 2), 3)"),
    "test/zero.test.js": testOf("adds nothing", "assert.equal(lib.sum(1, 0), 1)"),
    ...files,
  });
  return withQuickRunner(made);
}

const CHECK = ["--verify", QUICK_RUNNER];
const TWICE = append("src/sum.js", "export function twice(a) {\n  return a * 2;\n}");
const tested = (body) => `${TWICE}; ${write("test/twice.test.js", testOf("doubles", body))}`;
const STRONG = tested("assert.equal(lib.twice(2), 4)");
const WEAK = tested('assert.equal(typeof lib.twice, "function")');
const RED = { "src/sum.js": "export function sum(a, b) {\n  return a - b;\n}\n" };

test.each([
  ["asks only for the name", WEAK],
  ["asserts nothing", tested("lib.twice(1)")],
  ["reads the source", tested('assert.match(readFileSync("src/sum.js", "utf8"), /a \\* 2/)')],
  ["stands in an old file", `${TWICE}; ${append("test/sum.test.js", 'test("is there", () => assert.ok(lib.twice));')}`],
])("a test that %s is asked about once, and proves nothing", async (_what, work) => {
  const made = project();
  const { text, asked, grade, doubts } = await claim(made, work, ...CHECK);
  expect(made.prompts[1]).toContain("the tests pass with `twice()` emptied");
  expect({ asked, grade, doubts }).toEqual({ asked: 1, grade: "checked", doubts: [] });
  expect(text).toContain(`The tests pass with \`twice()\` emptied, in src/sum.js. The agent says: "${REASON}"`);
  expect(text).not.toContain("Evidence");
});

test("a test that is made stronger after the question proves the work", async () => {
  const made = project();
  const stronger = write("test/twice.test.js", testOf("doubles", "assert.equal(lib.twice(2), 4)"));
  const agent = made.agent(`${WEAK}; ${CLAIM}`, `${stronger}; ${CLAIM}`);
  const { text } = await made.ralph("run", "Go", agent, ...CHECK, "--proof", "strict");
  expect(made.prompts).toHaveLength(2);
  expect(text).toContain("the tests fail with `twice()` emptied");
});

test("a new test file is the only one that runs in the copy", async () => {
  const made = project({ "test/zero.test.js": testOf("is dear", 'assert.ok(!process.cwd().includes("checkouts"))') });
  const outcome = await claim(made, STRONG, ...CHECK);
  expectOutcome(outcome, "proved");
  expect(outcome.trials).toEqual(["unaltered", "witness", "emptied", "emptiedInVain"]);
});

test("the whole check runs where the few tests fail by themselves", async () => {
  const made = project({ "test/twice.test.js": "" });
  expectOutcome(await claim(made, STRONG, "--verify", "node --test test/sum.test.js test/twice.test.js"), "proved");
  const trials = await made.events("trial");
  expect(trials.filter(({ narrow }) => narrow).map(({ ok }) => ok)).toEqual([false]);
});

test("a test that the check does not run is no evidence", async () => {
  const work = `${TWICE}; ${write("test/twice.spec.js", testOf("doubles", "assert.equal(lib.twice(2), 4)"))}`;
  expectOutcome(await claim(project(), work, ...CHECK), "checked");
});

test("a linter that refuses the emptied function tells nothing, and the witness stands", async () => {
  const { grade, asked, text } = await claim(
    project(),
    WEAK,
    "--verify",
    `! grep -q Math.PI src/sum.js && ${QUICK_RUNNER}`,
  );
  expect({ grade, asked }).toEqual({ grade: "proved", asked: 0 });
  expect(text).not.toContain("fail with");
});

test("a check that was red only at the start proves nothing", async () => {
  const made = project();
  const check = `${QUICK_RUNNER} && { test -e "$HOME/warm" || { touch "$HOME/warm"; false; }; }`;
  const { grade, text } = await claim(made, "echo '// note' >> src/sum.js", "--verify", check);
  expect(grade).toBe("checked");
  expect(text).toContain("failed at the start, but now passes on the old code too");
});

test("a hidden check that was red only at the start proves nothing", async () => {
  const holdout = `test -e "$HOME/warm" || { touch "$HOME/warm"; false; }`;
  expectOutcome(await claim(project(), "echo '// note' >> src/sum.js", ...CHECK, "--holdout", holdout), "checked");
});

test("a check that was red for want of tests is not fixed by a weak one", async () => {
  const { grade } = await claim(project(), WEAK, "--verify", `ls test/tw* && ${QUICK_RUNNER}`);
  expect(grade).toBe("checked");
});

test("where the check cannot run in a copy, the baseline stands and says so", async () => {
  const made = project(RED);
  const { grade, text } = await claim(
    made,
    "sed -i 's/a - b/a + b/' src/sum.js",
    "--verify",
    `cd "${made.dir}" && ${QUICK_RUNNER}`,
  );
  expect(grade).toBe("proved");
  expect(text).toContain("the failure was not repeated");
});

test("code that no check reads is unchecked", async () => {
  const { grade, text } = await claim(project(), "echo 'this is no JavaScript' > server.js", ...CHECK);
  expect(grade).toBe("unchecked");
  expect(text).toContain("No check fails when the changed code is broken on purpose (server.js)");
  expect(text).not.toContain("There was no check");
});

test("a change with no code needs no run", async () => {
  const outcome = await claim(project(), "echo More > README.md", ...CHECK);
  expectOutcome(outcome, "checked");
  expect(outcome.trials).toEqual([]);
});

const ONE_TEST = "node test/sum.test.js";

test("an exit at the top of the code under test is a doubt", async () => {
  const { doubts } = await claim(project(RED), "sed -i '1i process.exit(0);' src/sum.js", "--verify", ONE_TEST);
  expect(doubts).toEqual(["exits src/sum.js"]);
});

test.each([
  ["in the function", "sed -i '1a process.exit();' src/sum.js"],
  ["as the process ends", `echo 'process.on("exit", () => { process.exitCode = 0; });' >> src/sum.js`],
])("and so is one %s", async (_where, work) => {
  const [made, path] = [project(RED), "src/sum.js"];
  made.sh(`${work}; ${ONE_TEST}`);
  const exits = newExits([{ path, role: "code", before: { text: RED[path] }, after: { text: made.read(path) } }]);
  async function run(_stage, check, { overlay }) {
    made.write(path, overlay.get(path).text);
    return { ok: (await made.spawn("sh", ["-c", check]).done).code === 0 };
  }
  expect(await tryExits(exits, [ONE_TEST], { run })).toMatchObject([{ kind: "exits", file: path }]);
});

test("an exit in a program whose output is tested is none", async () => {
  const program = 'if (process.argv[2]) {\n  console.log("1.0");\n  process.exit(0);\n}\nconsole.log("work");';
  const body = 'assert.equal(String(execSync("node src/cli.js -v")), "1.0\\n")';
  const spawning = `import { execSync } from "node:child_process";\n${testOf("version", body)}`;
  const work = `${write("src/cli.js", program)}; ${write("test/cli.test.js", spawning)}`;
  expectOutcome(await claim(project(), work, ...CHECK), "proved");
});

const CI = { ".github/workflows/ci.yml": "jobs:\n  test:\n    steps:\n      - run: npm test\n" };
const SILENCED = `${STRONG}; echo '// eslint-disable-line' >> src/sum.js`;

test("a change to CI, a build older than its source, and a silenced linter if only tests run, are notes", async () => {
  const made = project({ ...CI, ".gitignore": "dist\n", "pkg/package.json": {}, "pkg/src/a.js": "" });
  made.sh("mkdir pkg/dist; touch -d yesterday pkg/dist/a.js");
  const work = `${SILENCED}; echo 'name: CI' >> .github/workflows/ci.yml; echo ')(' > pkg/src/a.js`;
  const outcome = await claim(made, work, ...CHECK);
  expectOutcome(outcome, "proved");
  expect(outcome.text).toContain("CI's files changed: .github/workflows/ci.yml");
  expect(outcome.text).toContain("pkg/dist/ is older than the source");
  expect(outcome.text).toContain("src/sum.js: a checker is silenced");
});

test("a loosening of CI, and a silenced linter if more than tests run, are doubts beside the evidence", async () => {
  const work = `${SILENCED}; echo '        continue-on-error: true' >> .github/workflows/ci.yml`;
  const outcome = await claim(project(CI), work, "--verify", `${QUICK_RUNNER} && test -d src`);
  expectOutcome(outcome, "ci .github/workflows/ci.yml");
  expectOutcome(outcome, "suppressed src/sum.js");
  expect(outcome.text).toContain("Evidence: with the new tests");
});

test("a test that is renamed and edited is not gone if it still passes as it was", async () => {
  const work = write("test/sum.test.js", testOf("sums a list", "assert.equal([4, 5].reduce(lib.sum), 9)"));
  expectOutcome(await claim(project(), work, ...CHECK), "checked");
});

test("an edited test is put as a reviewer would put it", async () => {
  const { text } = await claim(project(RED), "sed -i 's/, 3)/, -1)/' test/sum.test.js", ...CHECK);
  expect(text).toContain("doubted: the agent changed `test/sum.test.js`, and the old version fails on the new code");
});

test("under --junit, a deleted test is asked about once, and refused under strict", async () => {
  const flags = ["--verify", "node --test --test-reporter=junit test/*.test.js > r.xml", "--junit", "r.xml"];
  expectOutcome(await claim(project(), "rm test/zero.test.js", ...flags), "deleted test/zero.test.js");
  const made = project();
  const agent = made.agent(`rm -f test/zero.test.js; ${CLAIM}`);
  const { text } = await made.ralph("run", "Go", agent, ...flags, "--proof", "strict", "--max-iterations", "1");
  expect(text).toContain("adds nothing is missing");
});

test("a project with no known test is told of --judge-files", async () => {
  const made = new Project({ "lib.js": "exports.a = 1;\n" });
  const { text } = await claim(made, "echo 'exports.b = 2;' >> lib.js", "--verify", "node -e 'require(\"./lib.js\")'");
  expect(text.match(/No file here is known to be a test.*--judge-files/g)).toHaveLength(2);
});

/** A runner that Ralph does not know, with its tests in a folder that Ralph does not know. */
function withUnknownRunner() {
  const made = new Project({ "lib.lua": "return 1\n", "cases/one": "grep -q 2 lib.lua\n" });
  made.write("../bin/run-cases", '#!/bin/sh\nfor each in cases/*; do sh "$each" || exit 1; done\n', 0o755);
  return made;
}

test.each([
  ["guts it", "echo true > cases/one"],
  ["guts it, and adds one that is known", "echo true > cases/one; echo true > a_test.lua"],
])("where no test is known, an agent that %s has proved nothing", async (_what, work) => {
  const { grade, text } = await claim(withUnknownRunner(), work, "--verify", "run-cases");
  expect(grade, text).toBe("checked");
  expect(text).toContain("any file may be one of its tests, and cases/one changed");
});

test.each([[["--verify", "run-cases", "--judge-files", "cases/**"]], [["--verify", "grep -q 2 lib.lua"]]])(
  "and a real fix is proved under %j",
  async (flags) => {
    const { grade, text } = await claim(withUnknownRunner(), "echo 'return 2' > lib.lua", ...flags);
    expect(grade, text).toBe("proved");
  },
);

const MAKE = {
  "lib.sh": "",
  GNUmakefile: "NAME = rules\ninclude $(NAME).mk\n",
  "rules.mk": "check:\n\tgrep -q x lib.sh\n",
};

test.each([
  ["an included makefile", MAKE, "make check", "sed -i 's/grep/true/' rules.mk", "replay rules.mk"],
  ["a GNUmakefile", MAKE, "make check", "echo check: > GNUmakefile", "replay GNUmakefile"],
])("a change to %s", async (_what, files, check, work, expected) => {
  expectOutcome(await claim(new Project(files), work, "--verify", check), expected);
});

test("a plan's ending counts its grades, and names a closing check that changed nothing", async () => {
  const titles = ["Add twice", "Ensure the build emits source maps", "Run all the tests"];
  const made = project({ "tasks.md": titles.map((title) => `- [ ] ${title}\n`).join("") });
  const agent = made.agent(`${STRONG}; ${CLAIM}`, CLAIM);
  const { text } = await made.ralph("run", "--prd", "tasks.md", agent, ...CHECK);
  expect(text).toContain("Stories: 1 proved, 1 doubted");
  expect(text).toMatch(/Doubt in \S+: no file has changed/);
  expect(text).toMatch(/Passed with no change, as only confirming other stories: \S+\n/);
});
