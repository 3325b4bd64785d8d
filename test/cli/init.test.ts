import { expect, test } from "vitest";
import { findChecks } from "../../src/project/find-checks.ts";
import { CLAIM, DONE, Project } from "../support/project.ts";
import { Session } from "../support/session.ts";

const scripts = (all) => ({ "package.json": JSON.stringify({ scripts: all }) });

test.each([
  [{ ...scripts({ test: "tsc && vitest", lint: "eslint --fix ." }), "pnpm-lock.yaml": "" }, [/^pnpm test --reporter/]],
  [scripts({ test: "jest && echo done", "type-check": "tsc" }), [/^npm test$/, /^npm run type-check$/]],
  [scripts({ test: 'echo "Error: no test specified" && exit 1' }), []],
  [
    { ...scripts({ test: "mocha" }), "pyproject.toml": "[tool.pytest]\n[tool.ruff]" },
    [/xunit/, /pytest --junitxml/, /^ruff/],
  ],
  [{ "build.gradle.kts": "", gradlew: "" }, [/^\.\/gradlew test/]],
  [{ Makefile: "test:\n\ttrue\nlint:\n" }, [/^make test$/, /^make lint$/]],
])("the checks of %j", (files, expected) => {
  const project = {
    read: (path) => files[path] ?? "",
    has: (...paths) => paths.some((path) => path in files),
    isOnPath: () => false,
  };
  const commands = findChecks(project).map(({ command, reporting }) => reporting?.command("junit.xml") ?? command);
  expect(commands).toEqual(expected.map((pattern) => expect.stringMatching(pattern)));
});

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
