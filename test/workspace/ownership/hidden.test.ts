// What git has been told not to see enters no commit, and is not lost.
import { expect, test } from "vitest";
import { BLOCKED, feat, PAUSE, planned, runPlan, subjects, WORK } from "../../support/plans.ts";

const FLAGS = "h assumed\nS skipped";
const flags = (project) => project.sh("git ls-files -v assumed skipped");
const history = (project) => project.sh("git log --branches -p");

function withHiddenEdits(ids) {
  const project = planned(ids, { assumed: "shared\n", skipped: "shared\n" });
  project.sh(`git update-index --assume-unchanged assumed; git update-index --skip-worktree skipped
    echo private | tee -a assumed >> skipped`);
  return project;
}

test("edits that are made while a plan is stopped stay uncommitted", async () => {
  const project = withHiddenEdits("A");
  await runPlan(project, [PAUSE, WORK]);
  project.sh("echo more | tee -a assumed >> skipped");
  const { text } = await project.ralph("resume");
  expect(subjects(project), text).toEqual([feat("A")]);
  expect(history(project)).not.toContain("private");
  expect(flags(project)).toBe(FLAGS);
  expect(project.read("assumed")).toBe("shared\nprivate\nmore\n");
});

test("after a crash under --parallel, edits from before the run do not pass for new ones", async () => {
  const project = withHiddenEdits("A");
  const agent = project.agent("kill -9 $(cat $ASIDE/pid)", WORK);
  const run = project.start("run", "--yolo", "--parallel=2", agent);
  project.write("../aside/pid", String(run.pid));
  await run.done;
  const { code, text } = await project.ralph("resume");
  expect(code, text).toBe(0);
  expect(text).not.toContain("Changed while");
  expect(history(project)).not.toContain("private");
});

test("a blocked story's branch lacks them, and its own edit to such a file is saved", async () => {
  const project = withHiddenEdits("A");
  const { text } = await runPlan(project, [`echo agent >> skipped; touch half; ${BLOCKED}`, WORK]);
  expect(history(project)).not.toContain("private");
  expect(project.sh(`git show ${/--source=(\S+)/.exec(text)?.[1]}:skipped`)).toBe("shared\nprivate\nagent");
  await project.ralph("resume");
  expect(project.sh("git ls-files half; cat assumed skipped")).toBe("half\nshared\nprivate\nshared\nprivate");
  expect(flags(project)).toBe(FLAGS);
});
