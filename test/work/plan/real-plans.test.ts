import { expect, test } from "vitest";
import { sampleText } from "../../support/plan-texts.ts";
import { PAUSE, runPlan, subjects, WORK } from "../../support/plans.ts";
import { CLAIM, DONE, Project } from "../../support/project.ts";
import { Session } from "../../support/session.ts";

const withPlan = (name, more) => new Project({ [name]: sampleText(name), ...more });
const storiesOf = (project) => project.prompts.map((prompt) => /^Your story: \S+ - (\S+)/m.exec(prompt)[1]);

test.each([[[]], [["--worktree"]]])(
  "an agent that ticks its box and adds a note is done with it (%j)",
  async (flags) => {
    const project = withPlan("ticked-with-note.md");
    const tick = `touch $STORY; sed -i '0,/\\[ \\] \\(.*\\)/s//[x] \\1 - NOTE: see the log/' ticked-with-note.md`;
    const { code, text } = await runPlan(project, [tick], "--prd", "ticked-with-note.md", flags);
    expect(code, text).toBe(0);
    expect(storiesOf(project), text).toEqual(["Sort", "Print"]);
    expect(text).not.toContain("rewritten");
    expect(subjects(project, (await project.status()).branch)).toHaveLength(3);
  },
);

test("in a session, a story that was struck out as it was ticked stays to be done until its check passes", async () => {
  const project = new Project({ "plan.md": "- [ ] Sort\n" });
  const session = new Session(project);
  await session.command("ralph-loop", '--prd plan.md --verify "test -f sorted"');
  project.write("plan.md", "- [x] ~~Sort~~ (skipped the rest)\n");
  expect((await session.stop("Ticked")).sent).toContain("Your story: S-");
  project.write("sorted", "");
  expect((await session.stop(DONE)).shown).toMatch(/passed, as commit[\s\S]*1 of 1 story/);
});

test("what is left out is named, not rewritten, and can be picked; an agent that defers a story drops it", async () => {
  const project = withPlan("cancelled-status.json");
  const flags = ["--prd", "cancelled-status.json"];
  const defer = "sed -i s/pending/deferred/ cancelled-status.json";
  const first = await runPlan(project, [defer, WORK], flags);
  expect(first.code).toBe(7);
  expect(first.text).toMatch(/1 story, and 2 left out[\s\S]*was dropped \(deferred\)/);
  expect((await project.ralph("resume")).text).toMatch(/completed[\s\S]*Left out of the plan: 1 Remove/);
  project.sh("git commit -qam Defer");
  expect((await runPlan(project, [WORK], flags, "--story", "2")).code).toBe(0);
  const listed = JSON.parse((await project.ralph("plan", flags[1], "--json")).stdout);
  expect(listed).toMatchObject([{ skipped: "cancelled" }, { passes: true }, { skipped: "deferred" }]);
});

test("phases go in order under --parallel, and a file's own id works with --story", async () => {
  const project = withPlan("phased-parallel.md");
  const work = `ls | grep -c ^S- >> $ASIDE/seen; ${WORK}`;
  expect((await runPlan(project, [work], "--prd", "phased-parallel.md", "--story", "T001")).code).toBe(0);
  expect((await runPlan(project, [work], "--prd", "phased-parallel.md", "--parallel", "3")).code).toBe(0);
  expect(storiesOf(project)).toEqual(["T001", "T002", "T003"]);
  expect(project.read("../aside/seen")).toBe("0\n1\n2\n");
});

test("a heading's story whose claim is refused gets its boxes back as they were", async () => {
  const project = new Project({ "plan.md": "## Task 1: A\n- [x] one\n- [ ] two\n## Task 2: B\n" });
  const steps = ["sed -i 's/\\[ ]/[x]/' plan.md", `cp plan.md $ASIDE; touch ok; ${CLAIM}`, WORK];
  expect((await runPlan(project, steps, "--prd", "plan.md", "--verify", "test -f ok")).code).toBe(0);
  expect(project.read("../aside/plan.md")).toContain("- [x] one\n- [ ] two");
  expect(project.read("plan.md")).toBe("## Task 1: A\n- [x] one\n- [x] two\n## Task 2: B [x]\n");
});

test("Task Master's current tag is taken, and kept for the run", async () => {
  const path = ".taskmaster/tasks/tasks.json";
  const tasks = (...titles) => ({ tasks: titles.map((title, at) => ({ id: at + 1, title, status: "pending" })) });
  const project = new Project({
    [path]: { master: tasks("Old"), hives: tasks("Weigh", "Chart") },
    ".taskmaster/state.json": { currentTag: "hives" },
  });
  const { text } = await runPlan(project, [`rm .taskmaster/state.json; ${PAUSE}`, WORK], "--prd", path);
  expect(text).toContain('under the tag "hives" (not master)');
  expect((await project.ralph("resume")).code).toBe(0);
  expect(storiesOf(project)).toEqual(["Weigh", "Weigh", "Chart"]);
});
