import { expect, test } from "vitest";
import { forbiddenCommands } from "../../src/agents/allowed.ts";
import { choresIn, sortScripts } from "../../src/project/chores.ts";
import { lineOf, surveyChecks } from "../../src/project/survey.ts";
import { Project } from "../support/project.ts";

const folder = (files) => new Project(files, { git: false }).dir;

test.each([
  [
    { build: "cargo build --release", "test:unit": "vitest", "db:generate": "prisma generate" },
    ["build", "test:unit", "db:generate"],
  ],
  [{ dev: "vite", start: "node .", "db:migrate": "prisma migrate" }, []],
  [{ "build:deploy": "x", "test:release": "x" }, []],
  [{ build: "tsc && npm publish" }, []],
  [{ build: "tsc && npm run ship", ship: "wrangler deploy" }, []],
  [{ build: "tsc", postbuild: "gh-pages -d dist" }, []],
  [{ test: "node --test test/upload.test.js", check: "npm run check" }, ["test", "check"]],
])("the chores among %j", (scripts, chores) => {
  expect(sortScripts(scripts).chores).toEqual(chores);
});

test("in a workspace, the project's own manager may install and run any package's chores", () => {
  const { commands, managers } = choresIn(
    folder({
      "package.json": {},
      "pnpm-lock.yaml": "",
      "pnpm-workspace.yaml": "packages:\n  - apps/*\n",
      "apps/web/package.json": { name: "web", scripts: { build: "vite build", lint: "eslint . && npm publish" } },
    }),
  );
  expect(managers).toEqual(["pnpm"]);
  expect(commands).toEqual(expect.arrayContaining(["npx vitest", "pnpm vitest", "pnpm exec vitest"]));
  expect(commands).toEqual(expect.arrayContaining(["pnpm add", "pnpm -r build", "pnpm --filter web build"]));
  expect(commands.filter((command) => / lint|^npm/.test(command))).toEqual([]);
});

test("an empty folder gets the usual managers, and a global install only if the user names it", () => {
  const chores = choresIn(folder({}));
  expect(chores.commands).toEqual(expect.arrayContaining(["npm init", "npm install", "npm run build", "uv add"]));
  expect(chores.commands).toContain("npx tsc");
  expect(chores.advice).toContain("project generator");
  expect(forbiddenCommands({ commands: [], chores })).toContain("npm * -g *");
  expect(forbiddenCommands({ commands: ["npm install -g tsx"], chores })).not.toContain("npm * -g *");
});

const LIBRARY = { name: "lib", main: "dist/index.js", scripts: { build: "tsc", test: "vitest run" } };

test.each([
  [
    "a workspace whose packages use one that is built",
    {
      "package.json": { workspaces: ["packages/*"] },
      "packages/lib/package.json": LIBRARY,
      "packages/app/package.json": { dependencies: { lib: "*" }, scripts: { test: "vitest run" } },
    },
    ["npm run build --workspaces --if-present && npm run test --workspaces --if-present"],
  ],
  [
    "tests that import the build",
    { "package.json": LIBRARY, "test/a.test.js": 'import "../dist/index.js";' },
    ["npm run build && npm test"],
  ],
  [
    "projects in subfolders",
    { "my api/go.mod": "", "web/package.json": { scripts: { test: "vitest run" } }, "examples/a/go.mod": "" },
    ["cd 'my api' && go test ./...", "cd 'my api' && go vet ./...", "cd web && npm test"],
  ],
  ["uv", { "pyproject.toml": "[tool.pytest]\n[tool.ruff]", "uv.lock": "" }, ["uv run pytest", "uv run ruff check ."]],
  ["Bun with a script", { "package.json": LIBRARY, "bun.lock": "", "a.test.ts": "" }, ["bun run test"]],
  ["a linter for CI", { "package.json": { scripts: { "lint:ci": "eslint ." } } }, ["npm run lint:ci"]],
  [".NET", { "App.sln": "" }, ["dotnet test"]],
])("the checks of %s", (_what, files, lines) => {
  expect(surveyChecks(folder(files)).checks.map((check) => lineOf(check))).toEqual(lines);
});

test("a script that is no check is passed over, with the reason", () => {
  const { passedOver } = surveyChecks(
    folder({ "package.json": { scripts: { test: "jest --watchAll", lint: "eslint --fix ." } } }),
  );
  expect(passedOver).toEqual([
    "the script `test` in package.json: with --watchAll it never ends",
    "the script `lint` in package.json: with --fix it rewrites files",
  ]);
});

test("tools may be run by themselves, and those that the project depends on are named", () => {
  const { commands, shown } = choresIn(folder({ "package.json": { devDependencies: { prettier: "3", vite: "7" } } }));
  expect(commands).toEqual(expect.arrayContaining(["npx prettier", "npx vite build", "npm pkg set", "node --test"]));
  expect(commands).toContain("npx eslint");
  expect(shown).toContain("npx prettier");
  expect(shown).not.toContain("npx eslint");
});
