import { expect, test } from "vitest";
import { sampleText } from "../../support/plan-texts.ts";
import { PAUSE, runPlan, WORK } from "../../support/plans.ts";
import { DONE, Project } from "../../support/project.ts";
import { Session } from "../../support/session.ts";

const withSample = (name) => new Project({ "plan.md": sampleText(name) });
const endingOf = (text) => text.slice(text.lastIndexOf("completed"));
const UNSURE = /plan\.md may be misread.*3 list items.*ralph plan --from plan\.md/;
const MANUAL = "For a person: manual test: look at the sign from the street (Task-1)";

test("a doubt about the plan is told at the start, and again at the end of a resumed run", async () => {
  const project = withSample("only-side-boxes.md");
  const start = await runPlan(project, [`${PAUSE}; ${WORK}`, WORK], "--prd", "plan.md");
  expect(start.text.slice(0, start.text.indexOf("paused"))).toMatch(UNSURE);
  expect(endingOf((await project.ralph("resume")).text)).toMatch(UNSURE);
});

test("a session's ending repeats the doubt", async () => {
  const project = withSample("only-side-boxes.md");
  const session = new Session(project);
  await session.command("ralph-loop", "--prd plan.md");
  project.write("one", "");
  await session.stop(DONE);
  project.write("two", "");
  expect(endingOf((await session.stop(DONE)).shown)).toMatch(UNSURE);
});

test.each([
  ["ticks nothing", WORK, []],
  ["ticks every box", `sed -i 's/\\[ ]/[x]/' plan.md; ${WORK}`, []],
  ["ticks only that box", `sed -i 's/\\[ ] manual/[x] manual/' plan.md; ${WORK}`, []],
  ["works in a worktree", `sed -i 's/\\[ ]/[x]/' plan.md; ${WORK}`, ["--parallel", "2"]],
])("a person's step stays empty, and the ending names it, when the agent %s", async (_how, step, flags) => {
  const project = withSample("manual-step.md");
  const { code, text } = await runPlan(project, [step], "--prd", "plan.md", flags);
  expect(code, text).toBe(0);
  expect(project.read("plan.md")).toBe(sampleText("manual-step.md").replace("[ ]", "[x]"));
  expect(project.prompts[0]).toContain("Leave their boxes empty:\nmanual test");
  expect(endingOf(text)).toContain(MANUAL);
});

test("a step that its person ticks after the story has passed stays ticked", async () => {
  const project = new Project({ "plan.md": `${sampleText("manual-step.md")}### Task 2: Light it\n` });
  const steps = [WORK, `sed -i 's/\\[ ] manual/[x] manual/' plan.md; ${WORK}`];
  const { text } = await runPlan(project, steps, "--prd", "plan.md");
  expect(project.read("plan.md")).toContain("[x] manual");
  expect(endingOf(text)).not.toContain(MANUAL);
});

const ISSUES = '{"id":"a","title":"A","status":"open"}\n{"id":"b","title":"B","status":"open"}\n';
const NEW_WORK = `echo $$ >> $STORY; ${WORK}`;

test.each([[[]], [["--parallel", "2"]], [["--worktree"]]])(
  "a hook that writes over the marks pauses the run, which goes on without it (%j)",
  async (flags) => {
    const project = new Project({ "issues.jsonl": ISSUES });
    const hook = "#!/bin/sh\nsed -i s/closed/open/ issues.jsonl; git add issues.jsonl\n";
    project.write(".git/hooks/pre-commit", hook, 0o755);
    const { code, text } = await runPlan(project, [NEW_WORK], "--prd", "issues.jsonl", flags);
    expect(code, text).toBe(7);
    expect(text).toMatch(/passed, and was then opened again twice, not by Ralph.*export\.auto/);
    expect(project.prompts.length).toBeLessThanOrEqual(6);
    project.sh("rm .git/hooks/pre-commit");
    expect((await project.ralph("resume")).code).toBe(0);
  },
);

test.each([[[]], [["--parallel", "2"]], [["--worktree"]]])(
  "a hook that writes over only the last story's mark does not let the run complete (%j)",
  async (flags) => {
    const project = new Project({ "issues.jsonl": ISSUES.replace("open", "closed") });
    const hook = "#!/bin/sh\nsed -i 2s/closed/open/ issues.jsonl; git add issues.jsonl\n";
    project.write(".git/hooks/pre-commit", hook, 0o755);
    const { code, text } = await runPlan(project, [NEW_WORK], "--prd", "issues.jsonl", flags);
    expect(code, text).toBe(7);
    expect(text).toMatch(/b passed, and was then opened again twice, not by Ralph/i);
    expect(project.prompts.length).toBeLessThanOrEqual(3);
    project.sh("rm .git/hooks/pre-commit");
    expect((await project.ralph("resume")).code).toBe(0);
  },
);

test("a story that is opened again once is done again", async () => {
  const project = new Project({ "issues.jsonl": ISSUES });
  const steps = [NEW_WORK, `sed -i s/closed/open/ issues.jsonl; ${NEW_WORK}`, NEW_WORK];
  const { code, text } = await runPlan(project, steps, "--prd", "issues.jsonl");
  expect(code, text).toBe(0);
  expect(project.prompts).toHaveLength(3);
});
