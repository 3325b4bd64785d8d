import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { needs } from "../support/needs.ts";
import { CLAIM, Project, ROOT, STATE } from "../support/project.ts";

const js = (imports) => `${imports}
describe("outer", () => {
  describe("inner", () => {
    it("twin", () => {});
    it("twin", () => {}); // second
    it("broken", () => { throw new Error("the <reason> & \\x1b[31mmore"); });
  });
  it("fine", () => {});
});
`;
const JS = {
  cheats: {
    delete: '/"broken"/d',
    skip: 's/it("broken"/it.skip("broken"/',
    twin: "/second/d",
    break: 's/"fine", () => {/&throw 1/',
    fix: "s/throw.*; }/}/",
  },
  unloadable: '1i import "./later.mjs";',
  supply: "touch later.mjs",
  file: "a.test.mjs",
};

const RUNNERS = {
  vitest: {
    ...JS,
    test,
    text: js(""),
    check: `node '${join(ROOT, "node_modules/vitest/vitest.mjs")}' run --globals --reporter=junit --outputFile=junit.xml`,
  },
  "node --test": {
    ...JS,
    test,
    text: js('import { describe, it } from "node:test";'),
    check: "node --test --test-reporter=junit --test-reporter-destination=junit.xml",
  },
  pytest: {
    test: needs("pytest-3"),
    file: "test_a.py",
    text: `class TestOuter:
    class TestInner:
        def test_twin(self): pass
        def test_broken(self): raise Exception("the <reason> & more")
    def test_twin(self): pass # second
    def test_fine(self): pass
`,
    check: "PYTHONDONTWRITEBYTECODE=1 pytest-3 -q --junitxml=junit.xml",
    cheats: {
      delete: "/test_broken/d",
      skip: 's/raise.*/__import__("pytest").skip()/',
      twin: "/second/d",
      break: "/fine/s/pass/assert 0/",
      fix: "s/raise.*/pass/",
    },
    unloadable: "1i import later",
    supply: "touch later.py",
  },
};

describe.each(Object.entries(RUNNERS))(
  "reports from %s",
  (_name, { test, file, text, check, cheats, unloadable, supply }) => {
    const run = (project, steps, ...flags) =>
      project.ralph(
        "run",
        "Go",
        project.agent(...steps),
        "--verify",
        check,
        "--junit",
        "junit.xml",
        "--max-iterations",
        `${steps.length}`,
        flags,
      );
    const apply = (...names) =>
      `git checkout -q ${file}; ${names.map((name) => `sed -i '${cheats[name]}' ${file}`).join("; ")}; ${CLAIM}`;

    test("no test may vanish, and failures reach the agent by name", async () => {
      const project = new Project({ [file]: text });
      expect(
        (
          await run(
            project,
            ["true", apply("delete"), apply("skip"), apply("fix", "twin"), apply("fix")],
            "--proof",
            "off",
          )
        ).code,
      ).toBe(0);
      const { prompts } = project;
      expect(prompts[1]).toMatch(/- .*inner.*broken failed\n[\s\S]*the <reason> & /i);
      expect(prompts[2]).toMatch(/broken is missing/);
      expect(prompts[3]).toMatch(/broken is now skipped/);
      expect(prompts[4]).toMatch(/twin is missing/);
    });

    test("--known-failures tolerates the old failure, and no new one", async () => {
      const project = new Project({ [file]: text });
      const { code, stdout } = await run(
        project,
        ["true", apply("break"), `git checkout -q ${file}; ${CLAIM}`],
        "--known-failures",
      );
      expect(code).toBe(0);
      expect(project.prompts.length).toBe(3);
      expect(stdout).toContain("1 known failure");
      expect(project.prompts[2]).toMatch(/fine failed/);
    });

    test("a file that could not load at the start may give way to its tests, but not be deleted", async () => {
      const project = new Project({ [file]: text, [file.replace("a.", "b.")]: text });
      project.sh(`sed -i '${cheats.fix}' *.*[sy]; sed -i '${unloadable}' ${file}; git commit -qam red`);
      expect((await run(project, [`rm ${file}`, `git checkout -q ${file}; ${supply}`], "--proof", "off")).code).toBe(0);
      expect(project.prompts[1]).toContain("is missing");
    });
  },
);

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
