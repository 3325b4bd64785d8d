import { expect, test } from "vitest";
import { install } from "../hosts/install.ts";
import { Project } from "../support/project.ts";

test("finds versions, and gives each problem with its fix", async () => {
  const project = new Project();
  await project.ralph("run", "Go", project.agent("echo '<promise>BLOCKED</promise>'"));
  await install(project, "claude", []);
  const healthy = await project.ralph("doctor");
  expect(healthy.code).toBe(0);
  for (const line of [
    /✓ Node \d+/,
    /✓ git version/,
    /✓ claude \d+\.\d+/,
    /claude plugin install ralph@ralph/,
    /is waiting.*ralph resume --run/,
    /sandbox/,
  ]) {
    expect(healthy.stdout).toMatch(line);
  }
  expect(healthy.stdout).not.toContain("codex");
  project.write(".claude/ralph.yaml", "reviewer: codex");
  expect((await project.ralph("doctor")).stdout).toMatch(/! codex is not installed.*npm install -g/);
  project.write(".claude/ralph.yaml", "max_iteration: 3");
  expect(await project.ralph("doctor")).toMatchObject({
    code: 1,
    stdout: expect.stringMatching(/✗ .*line 1.*Write max_iterations/),
  });
});
