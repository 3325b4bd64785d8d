import { expect, test } from "vitest";
import { CLAIM, Project, plan, story } from "../../support/project.ts";

const WORK = `touch $STORY; ${CLAIM}`;
const run = (project, steps, ...flags) => project.ralph("run", "--prd", "prd.json", project.agent(...steps), ...flags);
const promptsOf = (project, id) => project.prompts.filter((prompt) => prompt.includes(`Your story: ${id}`));
const checked = (id, more) => story(id, { verify: [`test -f ${id}`], ...more });

test.each([
  ["passes", WORK, []],
  ["passes in a worktree", WORK, ["--parallel", "2"]],
  ["is set aside", "echo '<promise>BLOCKED - no</promise>'", []],
  ["passes by its flag", `touch A; sed -i '0,/"passes": false/s//"passes": true/' prd.json`, []],
])("a story is told nothing of the failure or the words of one that %s", async (_how, first, flags) => {
  const project = new Project({
    "prd.json": plan(checked("A"), checked("B", { dependsOn: flags.length ? ["A"] : [] })),
  });
  await run(project, [`echo Words of the first; ${first}`, WORK], flags);
  const [prompt] = promptsOf(project, "B");
  expect(prompt).toContain("test -f B: failed");
  expect(prompt).not.toContain("test -f A");
  expect(prompt).not.toContain("closing words");
});

test("a check that failed before any story is told only until it passes", async () => {
  const project = new Project({ "prd.json": plan(story("A"), story("B")) });
  await run(project, ["touch fixed", WORK], "--verify", "test -f fixed");
  expect(project.prompts[0]).toContain("failed before any story");
  expect(project.prompts[1]).not.toContain("failed before any story");
  expect(promptsOf(project, "B")[0]).not.toMatch(/failed before any story|was failing/);
});

test("an agent that only answers a doubt is not asked for progress again", async () => {
  const project = new Project({ "prd.json": plan(story("A")) });
  await run(project, [CLAIM], "--verify", "true");
  expect(project.prompts[0]).toContain("append an entry");
  expect(project.prompts[1]).toContain("1 doubt");
  expect(project.prompts[1]).not.toContain("append an entry");
});

test.each([
  [[], false],
  [["Pick the next story"], true],
])("with the prompt %j, the footer argues with it: %s", async (words, argues) => {
  const project = new Project({ "prd.json": plan(checked("A")) });
  await run(project, [WORK], words);
  expect(project.prompts[0].includes("Whatever is said above")).toBe(argues);
});
