import { expect, test } from "vitest";
import { findChecks } from "../../src/project/find-checks.ts";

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
