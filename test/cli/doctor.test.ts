import { readFileSync } from "node:fs";
import { expect, test } from "vitest";
import { install } from "../hosts/install.ts";
import { Project, ROOT } from "../support/project.ts";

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

test("the command has the plugin's version, and says when the installed plugin has another", async () => {
  const project = new Project({}, { git: false });
  const { version } = JSON.parse(readFileSync(`${ROOT}/dist/.claude-plugin/plugin.json`, "utf8"));
  expect((await project.ralph("--version")).stdout).toBe(`${version}\n`);

  project.write("../home/.claude/settings.json", { enabledPlugins: { "ralph@ralph": true } });
  const withInstalled = async (installed) => {
    project.write("../home/.claude/plugins/installed_plugins.json", {
      plugins: { "ralph@ralph": [{ version: installed }] },
    });
    return (await project.ralph("doctor")).stdout;
  };
  expect(await withInstalled(version)).toContain("✓ The plugin is installed");
  expect(await withInstalled("0.1.0+other")).toMatch(
    /! The plugin is 0\.1\.0\+other, and this command is .*npm install/,
  );
});
