import { expect, test } from "vitest";
import { findChecks } from "../../src/project/find-checks.ts";
import { fixForWatching } from "../../src/project/watching.ts";

const scripts = (all) => ({ "package.json": JSON.stringify({ scripts: all }) });

test.each([
  [
    { ...scripts({ test: "tsc && vitest", lint: "eslint --fix ." }), "pnpm-lock.yaml": "" },
    [/^pnpm test --run --reporter/],
  ],
  [scripts({ test: "jest && echo done", "type-check": "tsc" }), [/^npm test$/, /^npm run type-check$/]],
  [scripts({ test: 'echo "Error: no test specified" && exit 1' }), []],
  [
    { ...scripts({ test: "mocha" }), "pyproject.toml": "[tool.pytest]\n[tool.ruff]" },
    [/xunit/, /pytest --junitxml/, /^ruff/],
  ],
  [scripts({ test: "react-scripts test" }), [/^npm test -- --watchAll=false$/]],
  [scripts({ test: "jest --watchAll false" }), [/ npm test -- --reporters/]],
  [scripts({ test: "jest --watchAll" }), []],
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

test.each([
  ["vitest", "npm test", "3.0.9", "Add -- --run to the test command"],
  ["vitest --coverage", "pnpm build && pnpm test", "1.6.0", "Add --run to the test command"],
  ["vitest", "npm test", "3.1.0", undefined],
  ["vitest", "npm test -- --run", "1.6.0", undefined],
  ["vitest", "CI=1 npm test", "1.6.0", undefined],
  ["react-scripts test", "yarn test", undefined, "Add --watchAll=false to the test command"],
  ["react-scripts test", "npm test -- --watchAll=false", undefined, undefined],
  ["jest --watch", "npm test", undefined, "Run it without --watch"],
  ["jest", "npm test", undefined, undefined],
])("with the script %j, the check %j and vitest %s, the fix for watching is %j", (test, check, version, fix) => {
  const files = { ...scripts({ test }), "node_modules/vitest/package.json": JSON.stringify({ version }) };
  expect(fixForWatching({ read: (path) => files[path] ?? "" }, check)).toBe(fix);
});
