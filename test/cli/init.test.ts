import { expect, test } from "vitest";
import { alive, CLAIM, DONE, Project, until } from "../support/project.ts";
import { Session } from "../support/session.ts";

const scripts = (all) => ({ "package.json": JSON.stringify({ scripts: all }) });

test("init gates a bare loop, leaves out a red linter, and overwrites nothing", async () => {
  const project = new Project({
    ...scripts({ test: "node --test", lint: "exit 1" }),
    "a.test.js": 'require("node:test")("is made", () => require("./made.js"));',
    "junit.xml": "mine",
  });
  const session = new Session(project);
  expect((await session.command("ralph-loop", "Make it")).shown).toContain("ralph init");
  expect((await project.ralph("init")).text).toMatch(/1 test, 1 failing[\s\S]*lint fails[\s\S]*no command for types/);
  const written = project.read(".claude/ralph.yaml");
  expect(written).toContain('# - "npm run lint"');
  expect(project.read("junit.xml")).toBe("mine");
  expect((await project.ralph("init")).code).toBe(2);
  expect(project.read(".claude/ralph.yaml")).toEqual(written);

  await session.command("ralph-loop", "Make it");
  expect((await session.stop(DONE)).sent).toContain("is made failed");
  project.write("made.js", "");
  expect((await session.stop(DONE)).shown).toContain("`is made` failed before and passes now");
  const other = await project.ralph("run", "Go", project.agent(`touch more; ${CLAIM}`), "--verify", "true");
  expect(other.code).toBe(0);
  expect(other.text).toContain("goes with its own verify");
});

test("with no check to find, nothing is written", async () => {
  const project = new Project();
  expect((await project.ralph("init")).code).toBe(1);
  expect(project.has(".claude")).toBe(false);
});

const HANGS = scripts({ test: 'sleep 300 & echo $! > "$ASIDE/pid"; wait' });

test("a command that does not end is shown, ended and not written", async () => {
  const project = new Project(HANGS);
  const { code, text } = await project.ralph("init", "--verify-timeout", "3s");
  expect(text).toMatch(/→ npm test\n.*does not end/s);
  expect(code).toBe(1);
  expect(project.has(".claude")).toBe(false);
});

test("stopping init ends all that it started", async () => {
  const project = new Project(HANGS);
  const init = project.start("init");
  const pid = await until(() => project.has("../aside/pid") && project.read("../aside/pid"));
  init.kill("SIGINT");
  expect((await init.done).code).toBe(130);
  await until(() => !alive(pid));
});
