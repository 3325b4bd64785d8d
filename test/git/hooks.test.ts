import { expect, test } from "vitest";
import { hasHook, hooksOf } from "../../src/git/hooks.ts";
import { Repository } from "../support/repo.ts";

test.each([
  ["true", false],
  ["touch .git/hooks/pre-commit", true],
  ["touch .git/hooks/pre-push", false],
  ["git config core.hooksPath 'my hooks'; mkdir 'my hooks'; touch 'my hooks/pre-commit'", true],
  ["git config core.hooksPath elsewhere; touch .git/hooks/pre-commit", false],
  ["git config 'hook.my lint.event' pre-commit", true],
  ["git config hook.lint.event pre-push", false],
])("after %s, there is a pre-commit hook: %s", async (change, expected) => {
  const project = new Repository();
  project.sh(change);
  expect(await hasHook(project.repo, "pre-commit")).toBe(expected);
});

test("the repository's folder of hooks wins over the user's, and ~ is home", async () => {
  const project = new Repository();
  project.sh("git config --global core.hooksPath '~/hooks'");
  expect((await hooksOf(project.repo)).folder).toBe(project.path("../home/hooks"));
  project.sh("git config core.hooksPath .husky");
  expect((await hooksOf(project.repo)).folder).toBe(project.path(".husky"));
});
