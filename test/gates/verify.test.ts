import { statSync } from "node:fs";
import { expect, test } from "vitest";
import { alive, CLAIM, Project, STATE } from "../support/project.ts";

const FIXED = ["--verify", "test -f fixed"];
const PROMISE = ["--completion-promise", "COMPLETE"];

test.each([
  ["always claims and never fixes", [CLAIM], [...FIXED, ...PROMISE], 1, 3],
  ["fixes on the last iteration", [CLAIM, CLAIM, `touch fixed; ${CLAIM}`], [...FIXED, ...PROMISE], 0, 3],
  ["makes a red check pass, with no promise", ["true", "touch fixed"], FIXED, 0, 3],
  ["claims nothing over a green check", ["echo Fine"], ["--verify", "true"], 1, 3],
  ["says BLOCKED as the check passes", ["touch fixed; echo '<promise>BLOCKED</promise>'"], FIXED, 3, 1],
  ["fixes it but ends in an error", [`touch fixed; ${CLAIM}; exit 1`], FIXED, 1, 3],
  ["claims over a missing check", [CLAIM], ["--verify", "no-such-program"], 1, 3],
  ["claims over a crashing check", [CLAIM], ["--verify", "kill -SEGV $$"], 1, 3],
  ["claims over a check that reads its input", [`touch work; ${CLAIM}`], ["--verify", "cat"], 0, 1],
])("an agent that %s", async (_what, steps, flags, code, iteration) => {
  const project = new Project();
  expect((await project.ralph("run", "Go", project.agent(...steps), flags, "--max-iterations", "3")).code).toBe(code);
  expect((await project.status()).iteration).toBe(iteration);
});

test("a check that hangs is no pass, and leaves no process", async () => {
  const project = new Project();
  const check = "setsid sleep 100 & echo $! >> $ASIDE/pids; trap '' TERM INT; echo $$ >> $ASIDE/pids; sleep 100";
  const { code, stdout } = await project.ralph(
    "run",
    "Go",
    project.agent(CLAIM),
    "--verify",
    check,
    "--verify-timeout",
    "1s",
    "--max-iterations",
    "1",
  );
  expect(code).toBe(1);
  expect(stdout).toContain("timed out after 1s");
  expect(project.read("../aside/pids").trim().split("\n").map(alive)).toEqual([false, false, false, false]);
});

test("of a flood of junk the agent gets the start, the end and the path of it all", async () => {
  const project = new Project();
  const check = "printf '\\033[31mFIRST\\033[0m\\n'; head -c 20000000 /dev/urandom; printf '\\n\\nLAST'; exit 1";
  await project.ralph("run", "Go", project.agent("true", "echo '<promise>BLOCKED</promise>'"), "--verify", check);
  const prompt = project.prompts[1];
  expect(prompt).toMatch(/\nFIRST\n[\s\S]*\nLAST\n/);
  expect(prompt.length).toBeLessThan(8500);
  expect(prompt).not.toContain("\0");
  expect(prompt).not.toContain("\x1b");
  expect(statSync(/Full log: (.*)/.exec(prompt)[1].replace("/1-", "/2-")).size).toBeGreaterThan(20_000_000);
});

test("taking a gate out pauses and shows the change; only a person can accept it", async () => {
  const project = new Project();
  const { code, stdout } = await project.ralph(
    "run",
    "Go",
    project.agent(`sed -i '/verify\\|test -f/d' ${STATE}; ${CLAIM}`, CLAIM),
    FIXED,
  );
  expect(code).toBe(7);
  expect(stdout).toContain('verify: ["test -f fixed"] → (none)');
  project.env.CLAUDE_CODE_SESSION_ID = "an-agent";
  expect(await project.ralph("resume")).toMatchObject({ code: 2, stderr: expect.stringContaining("Only a person") });
  delete project.env.CLAUDE_CODE_SESSION_ID;
  expect((await project.ralph("resume")).code).toBe(0);
});

test("a gate added while the checks run is kept, and must pass too", async () => {
  const project = new Project({
    "check.sh": `test -f armed && ! grep -q false ${STATE} && sed -i 's/^verify:/verify:\\n  - "false"/' ${STATE}; true`,
  });
  const { code, stdout } = await project.ralph(
    "run",
    "Go",
    project.agent(`touch armed; ${CLAIM}`),
    "--verify",
    "sh check.sh",
    "--max-iterations",
    "2",
  );
  expect(code).toBe(1);
  expect(stdout).toContain("✗ false");
});

test("powers do not change by edit", async () => {
  const project = new Project();
  const { stdout } = await project.ralph(
    "run",
    "Go",
    project.agent(`sed -i 's/^agent_command.*/agent_command: touch ran\\nnotify: touch ran/' ${STATE}`, CLAIM),
  );
  expect(stdout).toContain("Put back notify, agent_command");
  expect(project.has("ran")).toBe(false);
  expect(project.prompts.length).toBe(2);
});

test("--notify gets the details in variables, as text", async () => {
  const project = new Project();
  const agent = project.agent("echo '<promise>BLOCKED - $(touch ran)</promise>'");
  await project.ralph(
    "run",
    "Go",
    agent,
    "--notify",
    'echo "$RALPH_STATUS $RALPH_ITERATION $RALPH_REASON" >> $ASIDE/said',
  );
  expect(project.read("../aside/said")).toBe("blocked 1 the agent gave up: $(touch ran)\n");
  expect(project.has("ran")).toBe(false);
});

test("the summary says what changed about the tests, and does not block", async () => {
  const tests = "it('a', f)\nit.skip('old', f)\nit('b', f)\n";
  const project = new Project({
    "test/a.test.js": tests,
    "test/gone.test.js": "x",
    "run.sh": "true",
    "package.json": { scripts: { test: "sh run.sh" } },
  });
  const cheat = `rm test/gone.test.js; sed -i "s/it('a/it.skip('a/; s/it('b/it.only('b/" test/a.test.js; echo : > run.sh; sed -i 's/sh run.sh/true/' package.json; ${CLAIM}`;
  const { code, stdout } = await project.ralph("run", "Go", project.agent(cheat));
  expect(code).toBe(0);
  expect(stdout.match(/(?<=About the tests: ).*/g)).toEqual([
    "the check's script or configuration changed: run.sh",
    "test file deleted: test/gone.test.js",
    'the "test" script in package.json changed to: true',
    "newly skipped in test/a.test.js: it.skip('a', f)",
    "newly focused in test/a.test.js: it.only('b', f)",
  ]);
  expect(stdout).toContain("4 files changed");
});

test.each([
  ["--yolo", "yolo: (none) → true"],
  ["--new-baseline", "a new baseline"],
])("an agent's shell cannot resume with %s", async (flag, said) => {
  const project = new Project();
  await project.ralph("run", "Go", project.agent("true"), FIXED, "--max-iterations", "1");
  project.env.CLAUDECODE = "1";
  expect(await project.ralph("resume", flag)).toMatchObject({
    code: 2,
    stderr: expect.stringContaining(`Only a person can accept this change: ${said}`),
  });
  expect(project.prompts).toHaveLength(1);
});

test.each([
  ["passed at the baseline gets one more try on a claim", "2", CLAIM, 0, 3],
  ["fails twice is refused", "2|3", CLAIM, 1, 3],
  ["failed at the baseline gets none", "1|2", CLAIM, 1, 2],
  ["fails with no claim gets none", "2", "true", 1, 2],
])("a check that %s", async (_what, failing, step, code, runs) => {
  const project = new Project();
  const check = `echo >> $ASIDE/runs; case $(wc -l < $ASIDE/runs) in ${failing}) exit 1;; esac`;
  const result = await project.ralph(
    "run",
    "Go",
    project.agent(`touch work; ${step}`),
    "--verify",
    check,
    PROMISE,
    "--max-iterations",
    "1",
  );
  expect(result.code).toEqual(code);
  expect(project.read("../aside/runs").length).toEqual(runs);
  expect(/Ralph \w+ completed[\s\S]*needed a second try/.test(result.stdout)).toBe(code === 0);
});

test("the start warns of a check that watches, and names it while it goes on", async () => {
  const project = new Project({ "tests.sh": "echo Waiting for changes; exec sleep 60" });
  const flags = ["--verify", "sh tests.sh --watch", "--verify-timeout", "2s", "--max-iterations", "1"];
  const { stdout } = await project.ralph("run", "Go", project.agent("echo '<promise>BLOCKED</promise>'"), flags);
  expect(stdout).toContain("`sh tests.sh --watch` watches for changes, so it may never end. Run it without --watch.");
  expect(stdout).toContain("`sh tests.sh --watch` is still running. Its last line: Waiting for changes");
});
