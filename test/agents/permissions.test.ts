import { expect, test } from "vitest";
import { showPermissions } from "../../src/agents/allowed.ts";
import { needsScript } from "../../src/agents/permissions.ts";
import { runnersIn } from "../../src/project/test-runners.ts";
import { withDenial } from "../../src/state/denials.ts";

test.each([
  ["pytest -q tests/", "pytest"],
  ["cd api && uv run python -m pytest tests", "uv run python -m pytest"],
  ["CI=1 npx vitest run --coverage", "CI=1 npx vitest"],
  ["node --import=tsx --test test/", "node --import=tsx --test"],
  ["go test ./... && go vet ./...", "go test"],
  ["./gradlew test --rerun", "./gradlew test"],
  ["bundle exec rspec spec", "bundle exec rspec"],
  ["node scripts/jest-like.js", undefined],
])("the runner in %j is started by %j", (check, start) => {
  expect(runnersIn(check)[0]?.start).toBe(start);
});

test.each([
  ['test "$(cat x)" = 1', true],
  ["(cd web && npm test)", true],
  ["! grep -r TODO src", true],
  ["npm test > out.txt", true],
  ["npm test 2>&1 | tail", false],
  [`node -e "process.exit(1 > 2)"`, false],
  ["grep -q '$(x)' Makefile", false],
])("%j needs a script: %j", (check, expected) => {
  expect(needsScript(check)).toBe(expected);
});

test("the footer lists what may run", () => {
  expect(showPermissions({ commands: ["a", "echo `x`"], scripts: [] })).toContain(
    "arguments: `a`, `` echo `x` ``, `git add|commit|mv|rm|restore`, and git's",
  );
});

test("denials of one kind are counted under the words that they share", () => {
  const denied = ["npm install left-pad", "perl -e 1", "npm install is-odd", "perl -e 1", "npm publish"];
  expect(denied.reduce(withDenial, [])).toEqual([
    { what: "npm install", count: 2 },
    { what: "perl -e 1", count: 2 },
    { what: "npm publish", count: 1 },
  ]);
});

test("a change of folder does not make denied commands alike", () => {
  const denied = ["cd /a/b && pnpm dlx x", "cd /a/b && pnpm publish", "cd 'c d'; pnpm dlx y"];
  expect(denied.reduce(withDenial, [])).toEqual([
    { what: "cd /a/b && pnpm publish", count: 1 },
    { what: "pnpm dlx", count: 2 },
  ]);
});
