import { expect } from "vitest";
import { needs } from "../support/needs.ts";
import { DONE, Project, until } from "../support/project.ts";
import { BRANCH, checkoutOf, makeDirty, RUN, withGitHub } from "../support/worktree.ts";
import { install } from "./install.ts";

needs("gh")("Claude Code goes from one command to a proved pull request", async () => {
  const project = new Project({
    ".gitignore": "node_modules\n",
    "node_modules/answer/index.js": "module.exports = 42;\n",
    "package.json": { scripts: { test: "node --test" } },
    "token.js": "module.exports = 0;\n",
    "token.test.js": 'require("node:assert").equal(require("./token"), require("answer"));\n',
  });
  const pulls = await withGitHub(project);
  const fix = { tool: "Bash", input: { command: "echo 'module.exports = 42;' > token.js" } };
  await install(project, "claude", [fix, DONE]);
  makeDirty(project);
  const before = checkoutOf(project);
  const { code, text } = await project.ralph(RUN, "--verify", "npm test", "--allow", "Bash", "--detach", "--pr");
  expect(code, text).toBe(0);
  await until(async () => (await project.events("published")).length, "the pull request", 60_000);
  expect(await project.status()).toMatchObject({ status: "completed", proof: "proved", branch: BRANCH });
  expect(pulls).toMatchObject([{ isDraft: false, body: expect.stringContaining("Completed: proved") }]);
  expect(checkoutOf(project)).toBe(before);
});
