import { expect, test } from "vitest";
import { withCommand } from "../docs/scenes.ts";
import { CLAIM, Project, plan, story } from "../support/project.ts";
import { Session } from "../support/session.ts";

const writes = (...stories) => `echo '${JSON.stringify(plan(...stories))}' > prd.json`;

test("the planner is told nothing of tests or installs, and its run has no grade", async () => {
  const project = new Project({ "idea.md": "A shop", "package.json": { scripts: { build: "true" } } });
  const { code, text } = await project.ralph("plan", "--from", "idea.md", project.agent(writes(story("A"))));
  expect(code, text).toBe(0);
  expect(project.prompts[0]).not.toMatch(/Add a test|weaken|npm install/);
  expect(text).not.toMatch(/proof|proved|checked|in a copy/i);
  expect((await project.status()).proof).toBeNull();
});

test.each([
  ["an empty folder, whose idea names its check", { git: false }, "Tests run with `npm test`.", [], "npm test"],
  ["a repository, whose plan has checks", {}, "A shop", ["test -f package.json"], "--prd prd.json"],
])("the command that is printed works in %s", async (_where, options, idea, verify, ending) => {
  const project = withCommand(new Project({}, options));
  project.write("idea.md", idea);
  const agent = project.agent(
    writes(story("A", { verify })),
    `echo '{"scripts":{"test":"true"}}' > package.json; ${CLAIM}`,
  );
  const planned = await project.ralph("plan", "--from", "idea.md", agent);
  const [, command] = /To work through it: (.*)/.exec(planned.text);
  expect(command).toMatch(new RegExp(`${ending}'?$`));
  const { code, text } = await project.spawn("sh", ["-c", `${command} ${agent.join(" ")}`]).done;
  expect(code, text).toBe(0);
});

test("/ralph-prd names git init where there is no git", async () => {
  const { shown } = await new Session(new Project({}, { git: false })).command("ralph-prd", "A shop");
  expect(shown).toContain("git init");
});
