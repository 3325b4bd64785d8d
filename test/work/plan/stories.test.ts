import { expect, test } from "vitest";
import { expectFailureForgotten } from "../../support/plans.ts";
import { CLAIM, Project, plan, story, until } from "../../support/project.ts";

const WORK = `touch $STORY.txt; ${CLAIM}`;
const SET_ALL = 'sed -i \'s/"passes": false/"passes": true/\' prd.json';
const BLOCKED = "echo '<promise>BLOCKED - no key</promise>'";
const editPlan = (code) =>
  `node -e 'const p = require("./prd.json"), s = p.userStories; ${code}; fs.writeFileSync("prd.json", JSON.stringify(p, null, 2))'`;

const planned = (...stories) => new Project({ "prd.json": plan(...stories) });
const run = (project, steps, ...flags) => project.ralph("run", "--yolo", project.agent(...steps), flags);
const flags = (project) => JSON.parse(project.read("prd.json")).userStories.map((each) => each.passes);
const subjects = (project) => project.sh("git log --reverse --format=%s main..HEAD").split("\n").filter(Boolean);
const handed = (project) => project.prompts.map((prompt) => /Your story: (\S+)/.exec(prompt)[1]);

test("hands over ready stories by priority, with one commit and one progress entry each", async () => {
  const project = planned(
    story("A", { priority: 3 }),
    story("B", { dependsOn: ["C"] }),
    story("C", { priority: 2, title: "$(touch ran) `x`" }),
  );
  const before = project.read("prd.json");
  expect((await run(project, [`echo "## today - $STORY mine" >> progress.txt; ${WORK}`, WORK])).code).toBe(0);
  expect(subjects(project)).toEqual(["feat: C - $(touch ran) `x`", "feat: B - Title of B", "feat: A - Title of A"]);
  expect(project.read("prd.json")).toBe(before.replaceAll("false", "true"));
  expect(project.read("progress.txt").match(/(?<=^## .* - ).*/gm)).toEqual(["C mine", "B", "A"]);
  expect(project.sh("git status --porcelain -b")).toBe("## ralph/demo");
  expect(project.has("ran")).toBe(false);
  expect(project.prompts[0]).not.toContain("Title of A");
});

test("a bare promise, or setting every flag, passes nothing over a failing gate", async () => {
  const project = planned(story("A", { verify: ["test -f A.txt"] }), story("B"));
  const { code, stdout } = await run(project, [CLAIM, SET_ALL, `touch A.txt; ${SET_ALL}`], "--max-iterations", "3");
  expect(code).toBe(1);
  expect(flags(project)).toEqual([true, false]);
  expect(handed(project)).toEqual(["A", "A", "A"]);
  expect(stdout.match(/(?<=Put back the flag of )\w/g)).toEqual(["B", "A", "B"]);
});

test("flags are put back when the run is killed in mid-iteration", async () => {
  const project = planned(story("A"), story("B"));
  const runner = project.start("run", "--yolo", project.agent(`${SET_ALL}; sleep 100`, WORK));
  await until(() => project.read("prd.json").includes("true"));
  runner.kill("SIGKILL");
  await runner.done;
  expect((await project.ralph("resume")).code).toBe(0);
  expect(handed(project)).toEqual(["A", "A", "B"]);
});

test("snarktank's layout, command line and habits work unchanged", async () => {
  const prompt = "# Ralph Agent Instructions\nRead prd.json and progress.txt, pick a story, commit, and set passes.";
  const project = new Project({
    "scripts/ralph/prd.json": plan(story("US-001")),
    "scripts/ralph/CLAUDE.md": prompt,
    "CLAUDE.md": "House style",
  });
  expect(await project.ralph("run", "--tool", "claude", "15")).toMatchObject({
    code: 2,
    stderr: expect.stringMatching(/--verify.*--yolo/),
  });
  const habit = `git checkout -qb other; touch work; git add -A; git commit -qm "feat: [$STORY] - Mine"; cd scripts/ralph; ${SET_ALL}`;
  expect((await run(project, [habit], "15")).code).toBe(0);
  expect(project.prompts[0]).toMatch(/^# Ralph Agent[\s\S]*1 of 15[\s\S]*do not pick a story/);
  expect(subjects(project)).toEqual(["feat: [US-001] - Mine"]);
  expect(project.sh("git status --porcelain -b")).toBe("## ralph/demo");
  expect(project.has("scripts/ralph/progress.txt")).toBe(true);
});

test("a hard story is saved on a branch, its dependants are skipped, and resume tries again", async () => {
  const project = planned(story("A"), story("B", { dependsOn: ["A"] }), story("C"));
  const { code, stdout } = await run(
    project,
    ["touch committed; git add -A; git commit -qm wip", "touch loose", WORK],
    "--max-attempts",
    "2",
  );
  const [branch] = /ralph-blocked\/A-\w+/.exec(stdout.slice(stdout.lastIndexOf("Ralph ")));
  expect(code).toBe(3);
  expect(flags(project)).toEqual([false, false, true]);
  expect(subjects(project)).toEqual(["feat: C - Title of C"]);
  expect(project.sh(`git ls-tree --name-only ${branch} committed loose`)).toBe("committed\nloose");
  expect(project.has("committed")).toBe(false);
  expect(project.has("loose")).toBe(false);
  expect((await project.ralph("resume")).code).toBe(0);
  expect(handed(project)).toEqual(["A", "A", "C", "A", "B"]);
});

test("a person may pass a story by hand between stories, and an old run does not undo a newer one", async () => {
  const project = planned(story("A"), story("B"));
  await run(project, ["true"], "--max-iterations", "1");
  const { id } = await project.status();
  project.sh("rm -r $ASIDE/call-*");
  await run(project, [WORK, BLOCKED]);
  project.sh(SET_ALL);
  expect((await project.ralph("resume")).code).toBe(0);
  expect((await project.ralph("resume", "--run", id)).code).toBe(0);
  expect(flags(project)).toEqual([true, true]);
  expect(handed(project)).toEqual(["A", "B"]);
});

test("three hard stories in a row end the run early, and one's pushed commits are reverted, not rewritten", async () => {
  const project = planned(...[..."ABCDE"].map((id) => story(id)));
  project.sh("git init -q --bare ../remote; git remote add origin ../remote");
  const push = "touch pushed; git add -A; git commit -qm wip; git push -q origin HEAD";
  expect(await run(project, [`${push}; ${BLOCKED}`, BLOCKED])).toMatchObject({
    code: 3,
    stdout: expect.stringContaining("3 in a row; not started: D, E"),
  });
  expect(subjects(project)).toEqual(["wip", "revert: set A aside"]);
  expect(project.has("pushed")).toBe(false);
});

test("the last attempt of the last story ends blocked, not at the cap", async () => {
  expect((await run(planned(story("A")), ["echo Trying"])).code).toBe(3);
});

test("stories added or reordered are picked up, and raise the cap", async () => {
  const project = planned(story("A"), story("B"));
  const add = editPlan('s.push({ id: "N", title: "New", priority: 0, passes: true })');
  expect((await run(project, [`${add}; ${WORK}`, WORK], "--max-attempts", "1")).code).toBe(0);
  expect(handed(project)).toEqual(["A", "N", "B"]);
});

test.each([
  ["s.pop()", "the open story B (Title of B) was dropped"],
  ["s[0].acceptanceCriteria = []", 'A lost "A is there"'],
])("%s pauses until a person resumes", async (change, said) => {
  const project = planned(story("A"), story("B"));
  expect(await run(project, [`${editPlan(change)}; ${WORK}`, WORK])).toMatchObject({
    code: 7,
    stdout: expect.stringContaining(said),
  });
  project.env.RALPH_RUN = "an agent's shell";
  expect((await project.ralph("resume")).code).toBe(2);
  delete project.env.RALPH_RUN;
  expect((await project.ralph("resume")).code).toBe(0);
});

test("a checklist is the agent's to rewrite", async () => {
  const project = new Project({ "fix_plan.md": "- [ ] One\n- [ ] Two\n- [ ] Three\n- [ ] Four\n" });
  project.sh("git switch -qc work");
  const steps = [
    "sed -i 's/\\[ \\] One/[x] One (done)/; /Three/d' fix_plan.md",
    `sed -i /Two/d fix_plan.md; ${CLAIM}`,
    CLAIM,
  ];
  const { code, stdout } = await run(project, steps, "--prd", "fix_plan.md", "--commit-message", "do: {title}");
  expect(code).toBe(0);
  expect(project.read("fix_plan.md")).toBe("- [x] One (done)\n- [x] Four\n");
  expect(subjects(project)).toEqual(["do: One", "do: Two", "do: Four"]);
  expect(stdout).toContain("(Three) was dropped");
});

test("an unreadable plan goes back to the agent with the error, which does not show once it is fixed", async () => {
  const project = planned(story("A"));
  expect((await run(project, [`echo '{' >> prd.json; ${CLAIM}`, `git checkout -q prd.json; ${CLAIM}`])).code).toBe(0);
  expect(project.prompts[1]).toMatch(/prd.json, line \d+: not valid JSON/);
  await expectFailureForgotten(project);
});

test("a failing commit hook is a failed gate", async () => {
  const project = planned(story("A"));
  project.write(".git/hooks/pre-commit", "#!/bin/sh\ntest -f linted || { echo Run the linter; exit 1; }", 0o755);
  expect((await run(project, [WORK, `grep -q true prd.json || touch linted; ${CLAIM}`])).code).toBe(0);
  expect(project.prompts[1]).toContain("Run the linter");
  expect(project.read("progress.txt").match(/ - A$/gm)).toHaveLength(1);
});

test("the gates must pass on the final tree", async () => {
  const project = planned(story("A", { verify: ["test -f A.txt"] }), story("B"));
  expect((await run(project, [WORK, `rm A.txt; ${WORK}`, `touch A.txt; ${CLAIM}`])).code).toBe(0);
  expect(project.prompts[2]).toMatch(/FINAL-CHECKS[\s\S]*test -f A.txt: failed/);
});

test("the baseline moves on, so one story's tests are protected from the next", async () => {
  const project = new Project({ "prd.json": plan(story("A"), story("B")), "test/old": "" });
  await run(
    project,
    [`touch test/a; ${CLAIM}`, `rm -f test/a; ${CLAIM}`],
    "--protect",
    "test/**",
    "--max-attempts",
    "1",
  );
  expect(flags(project)).toEqual([true, false]);
});

test("the branch is continued, restarted, and archived for a new plan", async () => {
  const project = planned(story("A"), story("B", { dependsOn: ["A"] }));
  expect((await run(project, [WORK], "--story", "B")).stderr).toContain("B depends on A");
  await run(project, [WORK], "--story", "A");
  project.sh("git switch -q main");
  await run(project, [WORK]);
  expect(handed(project)).toEqual(["A", "B"]);
  await run(project, [WORK], "--restart", "--story", "A");
  expect(subjects(project)).toEqual(["feat: A - Title of A"]);
  expect(flags(project)).toEqual([true, false]);
  expect(project.sh("git branch --list 'archive/*'")).toMatch(/^archive\/ralph\/demo-\d{8}-\d{6}$/);
  project.write("prd.json", { ...plan(story("Z")), branchName: "ralph/next" });
  expect((await run(project, [WORK])).code).toBe(0);
  expect(project.sh("cat archive/*-demo/progress.txt")).toContain("- A");
  expect(project.read("progress.txt")).not.toContain("- A");
});

test("a plan needs the work tree to itself", async () => {
  const project = planned(story("A"));
  for (const path of ["tasks/prd-x.md", "progress.txt", "mine.js"]) project.write(path, "x");
  expect(await run(project, [WORK])).toMatchObject({
    code: 2,
    stderr: expect.stringContaining("uncommitted changes: mine.js."),
  });
  project.sh("rm mine.js");
  project.start("run", "Other work", project.agent("sleep 100"));
  await until(() => project.prompts.length);
  expect((await project.ralph("run", "--yolo", "--agent-command", "true")).stderr).toContain("is running here");
});

test("starts in a repository with no commit", async () => {
  const project = new Project({ "prd.json": plan(story("A")) }, { git: false });
  project.sh("rm README.md; git init -q");
  expect((await run(project, [WORK])).code).toBe(0);
});

test("the prompt carries the patterns and the latest entries, however long the file", async () => {
  const entries = Array.from({ length: 50_000 }, (_, at) => `## day - OLD-${at}\n- learned\n---\n`).join("");
  const project = new Project({
    "prd.json": plan(story("A")),
    "progress.txt": `## Codebase Patterns\n- Use the helper\n\n${entries}`,
  });
  await run(project, [WORK]);
  expect(project.prompts[0]).toMatch(/AGENTS.md[\s\S]*Use the helper[\s\S]*OLD-49999/);
  expect(project.prompts[0].length).toBeLessThan(7000);
});

test("a new report stays out of the commit, but a tracked file that its glob matches does not", async () => {
  const project = new Project({ "prd.json": plan(story("A")), "pom.xml": "<old/>" });
  await run(
    project,
    [`echo '<new/>' > pom.xml; ${CLAIM}`],
    "--verify",
    "echo '<testsuite><testcase name=\"one\"/></testsuite>' > report.xml",
    "--junit",
    "*.xml",
  );
  expect(project.sh("git show HEAD:pom.xml; git status --porcelain")).toBe("<new/>\n?? report.xml");
});
