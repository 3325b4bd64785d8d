import { expect, test } from "vitest";
import { CLAIM, Project, STATE } from "../support/project.ts";
import { describeReports, JS, js } from "./junit-cases.ts";

describeReports("node --test", {
  ...JS,
  test,
  text: js('import { describe, it } from "node:test";'),
  check: "node --test --test-reporter=junit --test-reporter-destination=junit.xml",
});

const REPORT = 'echo \'<testsuite><testcase classname="c" name="t"/></testsuite>\' > junit.xml';

test.each([
  ["true", "is stale"],
  ["rm junit.xml", "is missing"],
  ["echo '<testsuite><testcase name=\"t\"/>' > junit.xml", "not a complete JUnit report"],
  [REPORT.replace("/>", "><failure/></testcase>"), "c > t failed"],
])("a check that becomes %s refuses the claim, though it exits 0", async (later, said) => {
  const project = new Project({ "check.sh": REPORT, "later.sh": later });
  const agent = project.agent(`cp later.sh check.sh; ${CLAIM}`);
  const result = await project.ralph(
    "run",
    "Go",
    agent,
    "--verify",
    "sh check.sh",
    "--junit",
    "*.xml",
    "--max-iterations",
    "1",
  );
  expect(result).toMatchObject({ code: 1, stdout: expect.stringContaining(said) });
});

test("known failures excuse only the check that wrote the report", async () => {
  const project = new Project({ "check.sh": `${REPORT.replace("/>", "><error/></testcase>")}; exit 1` });
  const flags = [
    "--verify",
    "sh check.sh",
    "--verify",
    "false",
    "--junit",
    "junit.xml",
    "--known-failures",
    "--max-iterations",
    "1",
  ];
  expect((await project.ralph("run", "Go", project.agent(CLAIM), flags)).stdout).toMatch(
    /max-iterations: [\s\S]*✗ false.*\n.*✓ sh check.sh/,
  );
});

test("a report that no passing check writes is refused at the start", async () => {
  const project = new Project();
  expect(
    (await project.ralph("run", "Go", project.agent(CLAIM), "--verify", "true", "--junit", "junit.xml")).code,
  ).toBe(2);
  expect(await project.runs()).toEqual([]);
  expect(project.sh("git for-each-ref refs/ralph")).toBe("");
});

test.each([[[]], [["--new-baseline"]]])(
  "failures that are only now tolerated complete nothing by themselves (%j)",
  async (flags) => {
    const project = new Project({ "check.sh": `${REPORT.replace("/>", "><error/></testcase>")}; exit 1` });
    await project.ralph(
      "run",
      "Go",
      project.agent("true"),
      "--verify",
      "sh check.sh",
      "--junit",
      "junit.xml",
      "--max-iterations",
      "1",
    );
    expect((await project.ralph("resume", "--known-failures", flags)).code).toBe(1);
    expect(project.prompts[1]).toContain("<promise>COMPLETE</promise>");
  },
);

const FAILING = `${REPORT.replace("/>", "><failure/></testcase>")}; test -f end && . ./end; exit 1`;
const JUNIT = ["--verify", ". ./check.sh", "--junit", "junit.xml", "--max-iterations", "1"];

test("switching on known_failures by edit pauses", async () => {
  const project = new Project({ "check.sh": FAILING });
  const agent = project.agent(`sed -i 's/^junit:/known_failures: true\\njunit:/' ${STATE}; ${CLAIM}`);
  expect(await project.ralph("run", "Go", agent, JUNIT)).toMatchObject({
    code: 7,
    stdout: expect.stringContaining("known_failures: (none) → true"),
  });
});

test.each([
  ["exit 1", 0, "passed but for 1 known failure"],
  ["kill -SEGV $$", 1, "failed (killed by SIGSEGV)"],
  ["exit 139", 1, "failed (exit code 139)"],
  ["sleep 100", 1, "timed out after 1s"],
])("a known failure, and then the check ends with %s", async (end, code, said) => {
  const project = new Project({ "check.sh": FAILING });
  const agent = project.agent(`echo '${end}' > end; ${CLAIM}`);
  const result = await project.ralph("run", "Go", agent, JUNIT, "--known-failures", "--verify-timeout", "1s");
  expect(result.code).toEqual(code);
  expect((await project.status()).gates[0].summary).toEqual(said);
});
