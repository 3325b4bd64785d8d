import { setTimeout as sleep } from "node:timers/promises";
import fc from "fast-check";
import { expect, test } from "vitest";
import { which } from "../../src/process/which.ts";
import { needs } from "../support/needs.ts";
import { BLOCKED, subjects } from "../support/plans.ts";
import { Project, STATE, until } from "../support/project.ts";
import { THOROUGH } from "../support/thorough.ts";
import { BRANCH, checkoutOf, FIX, makeDirty, RUN, withGitHub } from "../support/worktree.ts";

const pushed = (project) => project.sh("git -C ../remote for-each-ref --format='%(refname:short)'").split("\n");

needs("gh")("an unfinished run opens a draft, its push runs the hook, and its completion updates it", async () => {
  const project = new Project();
  const pulls = await withGitHub(project);
  project.write(".git/hooks/pre-push", "#!/bin/sh\ntouch $ASIDE/hook-ran\n", 0o755);
  const { text } = await project.ralph(RUN, "--pr", project.agent(`touch half; ${BLOCKED}`, FIX));
  expect(text).toContain("Draft pull request: http");
  expect(pulls).toMatchObject([{ isDraft: true, headRefName: BRANCH, baseRefName: "main" }]);
  expect(project.has("../aside/hook-ran")).toBe(true);
  expect((await project.ralph("resume")).text).toContain("Pull request: http");
  expect(pulls).toMatchObject([{ isDraft: false, body: expect.stringMatching(/completed/i) }]);
  expect(project.sh(`git -C ../remote show ${BRANCH}:token`)).toBe("fixed");
});

needs("gh")("nothing is pushed until ralph pr, and never by force", async () => {
  const project = new Project();
  const pulls = await withGitHub(project);
  await project.ralph(RUN, project.agent(FIX));
  expect(pushed(project)).toEqual(["main"]);
  project.sh(`git push -q origin $(git commit-tree -p main -m Theirs main^{tree}):refs/heads/${BRANCH}`);
  const refused = await project.ralph("pr");
  expect(refused.code).toBe(1);
  expect(refused.text).toContain(`git push origin ${BRANCH}`);
  expect(project.sh(`git -C ../remote log -1 --format=%s ${BRANCH}`)).toBe("Theirs");
  project.sh(`git push -q origin :${BRANCH}`);
  expect((await project.ralph("pr")).code).toBe(0);
  expect(pulls).toMatchObject([{ isDraft: false, title: "Fix the token refresh" }]);
});

needs("gh").each([
  ["needs a branch", "true", ["run", "Fix", "--pr"]],
  ["needs a remote", "git remote remove origin; git remote remove hub", [...RUN, "--pr"]],
  ["the default branch", "git switch -qc other", [...RUN, "--pr", "--branch", "main"]],
  ["cannot set pr", "mkdir .claude; echo 'pr: true' > .claude/ralph.yaml", RUN],
])("refused at the start: %s", async (message, arrange, args) => {
  const project = new Project();
  await withGitHub(project);
  project.sh(arrange);
  const { code, text } = await project.ralph(args, project.agent(FIX));
  expect(code).toBe(2);
  expect(text).toContain(message);
  expect(project.prompts).toEqual([]);
});

const numRuns = THOROUGH ? 40 : 1;
let span = 0;

async function begin() {
  const project = new Project({ ".gitignore": "node_modules\n", "node_modules/dep": "dep" });
  const pulls = await withGitHub(project);
  makeDirty(project);
  const before = checkoutOf(project);
  const runner = project.start(RUN, "--pr", "--verify", "test -f token", project.agent(FIX));
  await until(() => project.has(STATE) || runner.exitCode !== null);
  return { project, pulls, before, runner, began: Date.now() };
}

needs("gh").each(fc.sample(fc.noBias(fc.integer({ min: 0, max: 99 })), { seed: 12, numRuns }))(
  "killed at %i hundredths from preparing to pushing, resume finishes",
  async (point) => {
    if (!span) {
      const { runner, began } = await begin();
      await runner.done;
      span = Date.now() - began;
    }
    const { project, pulls, before, runner } = await begin();
    await sleep((point * span) / 100);
    runner.kill("SIGKILL");
    await runner.done;
    if (!(await project.events("published")).length) {
      const { code, text } = await project.ralph("resume");
      expect(code, text).toBe(0);
    }
    expect(checkoutOf(project)).toBe(before);
    expect(project.sh(`git -C ../remote diff --name-only main ${BRANCH}`)).toBe("token");
    expect(subjects(project, `main..${BRANCH}`)).toHaveLength(1);
    expect(pulls).toMatchObject([{ isDraft: false }]);
  },
);

test("--pr without gh says how to get it", async () => {
  const project = new Project();
  project.sh("ln -s $(command -v git) ../bin/git");
  project.env.PATH = project.bin;
  const { code, text } = await project.ralph(RUN, "--pr", project.agent(FIX));
  expect(code).toBe(2);
  expect(text).toContain("gh auth login");
});

needs("gh")("a run that completes with a doubt opens a draft", async () => {
  const project = new Project({ "a.test.js": 'const { test } = require("node:test");\ntest("a", () => {});\n' });
  const pulls = await withGitHub(project);
  const agent = project.agent(`sed -i 's/^test(/test.skip(/' a.test.js; echo It is flaky.; ${FIX}`);
  const { code, text } = await project.ralph(RUN, "--pr", "--verify", "test -f a.test.js", agent);
  expect(code, text).toBe(0);
  expect((await project.status()).proof).toBe("doubted");
  expect(pulls[0].isDraft).toBe(true);
});

(which("gh") ? needs("bwrap") : needs("gh"))("under --sandbox a push runs no pre-push hook", async () => {
  const project = new Project();
  await withGitHub(project);
  project.write(".git/hooks/pre-push", "#!/bin/sh\ntouch $ASIDE/hook-ran\nexit 1\n", 0o755);
  const { text } = await project.ralph(RUN, "--pr", "--sandbox", "--agent-command", FIX);
  expect(project.has("../aside/hook-ran")).toBe(false);
  expect(pushed(project), text).toContain(BRANCH);
});
