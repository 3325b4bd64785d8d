// Whatever the agent does, the run ends; and a fault that is no story's stops it before good work is set aside.
import { setTimeout as sleep } from "node:timers/promises";
import fc from "fast-check";
import { expect, test } from "vitest";
import { capOf } from "../../src/rules/budget.ts";
import { emit, fakeAgent, says } from "../support/fake-agent.ts";
import { planOf, runOf } from "../support/journal.ts";
import { BLOCKED, feat, PAUSE, planned, runPlan, subjects, WORK } from "../support/plans.ts";
import { CLAIM, DONE, Project, STATE } from "../support/project.ts";
import { Session } from "../support/session.ts";
import { THOROUGH } from "../support/thorough.ts";

const ADD_STORY = `sed -i "s/\\"userStories\\": \\[/&{\\"id\\":\\"N$N\\",\\"title\\":\\"New\\"},/" prd.json`;

test.each([
  [2, 50],
  [30, 270],
])("the default cap of a plan of %i stories never passes %i", (stories, most) => {
  expect(capOf(runOf({ prd: "prd.json" }, planOf(stories), planOf(999, 0, false)))).toBe(most);
});

test.runIf(THOROUGH)("an agent that keeps adding stories meets it", async () => {
  const { code, stdout } = await runPlan(planned("A"), [`${ADD_STORY}; ${WORK}`]);
  expect(code).toBe(1);
  expect(stdout).toContain("reached the cap of 50 iterations");
});

test("the default cap grows with the stories that an agent adds", async () => {
  const project = planned("A");
  await runPlan(project, [`${ADD_STORY}; ${WORK}`, `${ADD_STORY}; ${WORK}`, PAUSE]);
  expect(await project.status()).toMatchObject({ max_iterations: 9, stories: { total: 3 } });
});

test("free retries are bounded, even with no cap", async () => {
  const project = planned("A");
  const step = `echo '# TODO: implement' > stub$N.sh; ${CLAIM}`;
  const { code } = await runPlan(project, [step], "--verify", "true", "--max-iterations", "0");
  expect(code).toBe(3);
  expect(project.prompts.length).toBe(13);
});

const MISCHIEF = [
  "true",
  "echo $N > shared",
  ADD_STORY,
  "sed -i s/false/true/ prd.json",
  "sed -i s/true/false/ prd.json",
  "echo '{' > prd.json",
  "rm -f prd.json progress.txt",
  "rm -rf ./*",
  "git clean -qfdx",
  "git add -A; git commit -qm wip",
  "git reset -q --hard main",
  "git checkout -q --detach main",
  "git checkout -q -B side",
  "git checkout -q --orphan lone$N",
  "git stash -q -u",
  "git branch -f ralph/demo main; git update-ref refs/heads/ralph/demo main",
  "git init -q nested$N",
  "echo '*' > .gitignore",
];

test("whatever an agent does to the files, the plan and git, the run ends within the cap", async () => {
  const step = fc.tuple(
    fc.constantFrom(...MISCHIEF),
    fc.constantFrom(...MISCHIEF),
    fc.constantFrom(WORK, WORK, "true", BLOCKED),
  );
  const numRuns = THOROUGH ? 120 : 3;
  const property = fc.asyncProperty(
    fc.array(step, { minLength: 1, maxLength: 4 }),
    fc.constantFrom("1", "2"),
    async (steps, lanes) => {
      const project = planned("AB", { shared: "" });
      const cases = steps.map((parts, at) => `${at}) ${parts.join("; ")} ;;`).join("\n");
      const { code, text } = await runPlan(
        project,
        [`case $((N % ${steps.length})) in\n${cases}\nesac 2>/dev/null`],
        "--parallel",
        lanes,
      );
      const { status } = await project.status();
      expect(code !== 2, text).toBe(true);
      expect(status !== "running", text).toBe(true);
      expect(project.prompts.length <= 50, text).toBe(true);
      expect(text).not.toMatch(/git \S+ failed:|Cannot read prop|ENOENT/);
    },
  );
  await fc.assert(property, { seed: 1, numRuns, endOnFailure: true });
}, 900_000);

const RAISE = `sed -i 's/^max_iterations.*/max_iterations: 3/; /^max_time/d' ${STATE}`;
const call = (command) =>
  emit({ type: "assistant", message: { content: [{ type: "tool_use", name: "Bash", input: { command } }] } });

test.each([
  ["is put back if the agent's tool call named the file", RAISE, 1, /Put back a limit that the agent raised/],
  [
    "otherwise holds, and the ending says so",
    "ls",
    3,
    /max-iterations: [\s\S]*A limit was raised in the state file \(max_iterations: 1 → 3\)/,
  ],
])("a limit that is raised in the state file %s", async (_what, command, iterations, said) => {
  const limits = ["--max-iterations", "1", "--max-time", "1h"];
  const project = new Project();
  fakeAgent(project, "claude", `${call(command)}\n${RAISE}\n${says("Working")}`);
  expect((await project.ralph("run", "Go", limits)).stdout).toMatch(said);
  expect((await project.status()).iteration).toBe(iterations);

  const other = new Project();
  const session = new Session(other);
  await session.command("ralph-loop", `Go ${limits.join(" ")}`);
  other.sh(RAISE);
  expect(!!(await session.stop("Working", { call: command })).sent).toBe(iterations > 1);
});

test("commits that cannot be signed refuse the start, or stop the run, and set nothing aside", async () => {
  const unsignable = "git config commit.gpgSign true; git config gpg.program false";
  const early = planned("A");
  early.sh(unsignable);
  expect(await runPlan(early, [WORK])).toMatchObject({
    code: 2,
    stderr: expect.stringContaining("Unlock your signing key"),
  });

  const project = planned("AB");
  expect(await runPlan(project, [`${unsignable}; ${WORK}`, WORK])).toMatchObject({
    code: 7,
    stdout: expect.stringContaining("Unlock your"),
  });
  project.sh("git config commit.gpgSign false");
  expect((await project.ralph("resume")).code).toBe(0);
  expect(subjects(project)).toEqual([feat("A"), feat("B")]);
});

test("a signing key that hangs is ended at --max-time", async () => {
  const project = planned("A");
  project.write("../bin/hang", "#!/bin/sh\nexec sleep 1000", 0o755);
  const step = `git config commit.gpgSign true; git config gpg.program hang; ${WORK}`;
  expect((await runPlan(project, [step], "--max-time", "3s")).code).toBe(5);
  expect(project.has("A")).toBe(true);
});

test("a commit-msg hook that refuses our message stops the run, with the flag", async () => {
  const project = planned("A");
  project.write(".git/hooks/commit-msg", '#!/bin/sh\ngrep -q ^TICKET "$1"', 0o755);
  expect(await runPlan(project, [WORK])).toMatchObject({
    code: 7,
    stdout: expect.stringContaining("with --commit-message"),
  });
  expect((await project.ralph("resume", "--commit-message", "TICKET [ID]")).code).toBe(0);
});

test("an index.lock is waited for, and one that stays stops the run", async () => {
  const [brief, lasting] = [planned("A"), planned("A")];
  const runs = [brief, lasting].map((project) => runPlan(project, [`touch .git/index.lock; ${WORK}`]));
  await sleep(10_000);
  brief.sh("rm .git/index.lock");
  const [waited, stopped] = await Promise.all(runs);
  expect(waited.code, waited.text).toBe(0);
  expect(stopped).toMatchObject({ code: 7, stdout: expect.stringMatching(/delete .*index.lock/) });
  expect(brief.prompts.length).toBe(1);
  expect(lasting.prompts.length).toBe(1);
  expect(lasting.has("A")).toBe(true);
});

test("of a check that is red before a plan, the start warns and the first story is told", async () => {
  const project = planned("AB");
  const { stdout } = await runPlan(project, [WORK], "--verify", "test -f A");
  expect(stdout).toMatch(/Warning: `test -f A` fails before any story[\s\S]*Iteration 1/);
  expect(project.prompts.map((prompt) => prompt.includes("fix it along with this one"))).toEqual([true, false]);
});

test.each([
  ["git clean -qfdx", 0],
  ["rm -rf .claude; sleep 1", 0],
  [`rm ${STATE}`, 8],
])("after %s, the run exits %i", async (step, code) => {
  const project = new Project();
  expect((await project.ralph("run", "Go", project.agent(step, CLAIM))).code).toBe(code);
  expect(project.sh("ls -A .claude")).toBe("");
});

test("in a session too, git clean does not end the loop", async () => {
  const project = new Project();
  const session = new Session(project);
  await session.command("ralph-loop", "The task --completion-promise COMPLETE");
  project.sh("git clean -fdx");
  expect((await project.status()).status).toBe("running");
  expect((await session.stop("Cleaned")).sent).toMatch(/^The task[\s\S]*iteration 2/);
  expect((await session.stop(DONE)).shown).toContain("completed");
});

test.each([
  ["deletes the plan", "rm todo.md progress.txt"],
  ["empties the checklist", ": > todo.md"],
])("an agent that %s finds it restored", async (_what, step) => {
  const project = new Project({ "todo.md": "- [ ] One\n- [ ] Two\n", "progress.txt": "Old notes\n" });
  expect((await runPlan(project, [`${step}; ${WORK}`, WORK], "--prd", "todo.md")).code).toBe(0);
  expect(project.read("todo.md")).toBe("- [x] One\n- [x] Two\n");
  expect(project.prompts.length).toBe(2);
  expect(project.read("progress.txt")).toMatch(/^Old notes/);
});
