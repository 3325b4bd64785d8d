import { expect, test } from "vitest";
import { Project } from "../support/project.ts";

test.each([
  ["echo 'Weekly limit reached · resets Dec 1, 2999, 11pm (Europe/Lisbon)'", "budget"],
  ["echo 'You are out of extra usage · resets Dec 1, 2999, 3am' >&2", "budget"],
  ["echo 'Your usage allocation has been disabled by your admin'", "failed"],
])("an --agent-command that fails with %s spends no iteration", async (step, status) => {
  const project = new Project();
  await project.ralph("run", "Go", project.agent(`${step}; exit 1`), "--max-time", "20s");
  expect((await project.status()).status).toBe(status);
  expect(project.prompts).toHaveLength(1);
});
