import { expect, test } from "vitest";
import { CLAIM, HOOK, Project, RALPH } from "../support/project.ts";

const pretend = (project, name, script) => project.write(`../bin/${name}`, `#!/bin/sh\n${script}\n`, 0o755);

test("an old Node is named by the command and the hook", async () => {
  const project = new Project();
  project.write("../old.cjs", 'Object.defineProperty(process.versions, "node", { value: "18.19.0" });');
  const run = (args, input) =>
    project.spawn(process.execPath, ["-r", project.path("../old.cjs"), ...args], { input }).done;
  const message = "Node 18.19.0 is too old. Install Node 20";
  expect(await run([RALPH, "run", "Work"])).toMatchObject({ code: 2, stderr: expect.stringContaining(message) });
  const payload = { hook_event_name: "UserPromptExpansion", command_name: "ralph:ralph-loop" };
  expect((await run([HOOK], JSON.stringify(payload))).stdout).toContain(message);
});

test.each([
  ["git", "echo git version 2.25.1", ["--agent-command", CLAIM], "Install git 2.27"],
  [
    "bwrap",
    "echo 'bwrap: setting up uid map: Permission denied' >&2; exit 1",
    ["--agent-command", CLAIM, "--sandbox"],
    "AppArmor",
  ],
])("a %s that does `%s` is refused at the start, and named by doctor", async (name, script, flags, message) => {
  const project = new Project();
  pretend(project, name, script);
  const { code, text } = await project.ralph("run", "Work", flags);
  expect(code).toBe(2);
  expect(text).toContain(message);
  expect((await project.ralph("doctor")).stdout).toContain(message);
});

test("doctor names an old Claude Code, and tries signing", async () => {
  const project = new Project();
  pretend(project, "claude", "echo '2.1.138 (Claude Code)'");
  project.sh("git config commit.gpgSign true; git config gpg.program false");
  expect((await project.ralph("doctor")).stdout).toMatch(/cannot be signed[\s\S]*needs 2.1.139. Type: claude update/);
});
