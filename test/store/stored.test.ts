import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { CLAIM, Project, ROOT } from "../support/project.ts";
import { Session } from "../support/session.ts";

/**
 * A whole project, with its git folder, as format version 1 left it. These are never regenerated: every later
 * release must finish them. Each has a check, a protected folder and a JUnit report.
 */
function stored(name) {
  const project = new Project({}, { git: false });
  const { text, binary } = JSON.parse(readFileSync(join(ROOT, `test/fixtures/version-1/${name}.json`), "utf8"));
  for (const [path, content] of Object.entries(text)) project.write(path, content.replaceAll("{{BASE}}", project.base));
  for (const [path, content] of Object.entries(binary)) project.write(path, Buffer.from(content, "base64"));
  return project;
}

test("a paused run goes on with its prompt, notes, feedback and baseline", async () => {
  const project = stored("paused-run");
  project.agent("touch second; mv test/old $ASIDE", "mv $ASIDE/old test");
  expect((await project.ralph("resume")).code).toBe(0);
  expect(project.prompts[0]).toMatch(/^The stored task[\s\S]*iteration 2 of 5[\s\S]*A stored note[\s\S]*Half way/);
  expect(project.prompts[1]).toMatch(/test\/old was deleted[\s\S]*c > test\/old is missing/);
  expect(await project.status()).toMatchObject({ status: "completed", iteration: 3 });
  await project.ralph("rollback", "0");
  expect(project.has("first")).toBe(false);
  expect(project.has("second")).toBe(false);
});

test("a loop in a session goes on at that session's next stop", async () => {
  const project = stored("session-loop");
  const session = new Session(project);
  expect((await session.stop("<promise>DONE</promise>")).sent).toMatch(
    /^The stored task[\s\S]*iteration 3 of 5[\s\S]*test -f second: failed/,
  );
  project.write("second", "");
  expect((await session.stop("<promise>DONE</promise>")).shown).toContain("completed: every gate passed");
  expect(project.read("first")).toBe("one\n");
});

test.each(["plan-mid-story", "parallel-plan"])("%s finishes with the work that it had begun", async (name) => {
  const project = stored(name);
  project.agent(`touch $STORY; ${CLAIM}`);
  const { code, text } = await project.ralph("resume");
  expect(code, text).toBe(0);
  expect(project.sh("git log --reverse --format=%s main..HEAD").split("\n")).toEqual(
    [..."ABC"].map((id) => `feat: ${id} - Title of ${id}`),
  );
  expect(project.sh("git show --format= --name-only HEAD~").split("\n")).toEqual([
    "B",
    "first",
    "prd.json",
    "progress.txt",
  ]);
  expect(project.sh("git status --porcelain")).toBe("");
  expect(project.has(".ralph-worktrees")).toBe(false);
  expect(await project.status()).toMatchObject({ iteration: 3, stories: { total: 3, passed: 3 } });
});

test("a Markdown plan that the first release began is finished with a story for each box", async () => {
  const project = stored("markdown-plan");
  project.agent(`touch $STORY; ${CLAIM}`);
  const { code, text } = await project.ralph("resume");
  expect(code, text).toBe(0);
  expect(await project.status()).toMatchObject({ stories: { total: 3, passed: 3 } });
  expect(project.read("plan.md")).toBe("## Task 1: Lend\n- [x] Record\n- [x] Refuse\n## Optional\n- [x] Remind\n");
});

test.each(["paused-run", "session-loop", "plan-mid-story", "parallel-plan"])(
  "%s has a report, with its change",
  async (name) => {
    const project = stored(name);
    const { code, text } = await project.ralph("report", "--out", "../aside/report.html");
    expect(code, text).toBe(0);
    expect(project.read("../aside/report.html")).toMatch(/class="path"[\s\S]*Checks over time[\s\S]*id="iteration-1"/);
  },
);
