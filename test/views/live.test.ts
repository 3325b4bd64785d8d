import { expect, test } from "vitest";
import { CLAIM, Project, until } from "../support/project.ts";

test("status --line, status --watch and log --follow keep up with a loop, and end with it", async () => {
  const project = new Project();
  expect((await project.ralph("status", "--line")).stdout).toBe("");
  project.start("run", "Go", project.agent(`until test -f $ASIDE/go; do sleep 0.1; done; echo Last words; ${CLAIM}`));
  await until(() => project.prompts.length);
  expect((await project.ralph("status", "--line")).stdout).toMatch(/^ralph \w{4} running · iteration 1 of 50 · .*\n$/);
  const [watch, follow] = [project.start("status", "--watch"), project.start("log", "--follow")];
  await until(() => watch.output.stdout && follow.output.stdout);
  project.write("../aside/go", "");
  expect((await watch.done).stdout).toMatch(/running[\s\S]*completed/);
  expect((await follow.done).stdout).toMatch(
    /^[\d:]{8} Run \w+ started: Go\n[\s\S]*Iteration 1 of 50\n.*│ Last words[\s\S]*Ended as completed/,
  );
});
