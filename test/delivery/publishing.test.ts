// Only what the user meant to publish is pushed, and only to where they meant it to go.
import { createHash } from "node:crypto";
import { describe, expect } from "vitest";
import { which } from "../../src/process/which.ts";
import { needs } from "../support/needs.ts";
import { BLOCKED, planned, runPlan, WORK } from "../support/plans.ts";
import { CLAIM, Project } from "../support/project.ts";
import { BRANCH, endingOf, FIX, RUN, startOf, withRepositories } from "../support/worktree.ts";

const test = needs("gh");
const KEY = "dummy-4f9a1c7e2b8d6035";
/** Where a run has several, each comes from a source of its own. */
const [SECOND_KEY, THIRD_KEY] = ["dummy-70c3e5a1d9b28f46", "dummy-b61d08f3a7c9e254"];
const ISSUE = "https://github.com/acme/app/issues/7";
const CLOSES = /fixes:?\s+https:/i;
const ENV = { ".gitignore": ".env\n", ".env": `API_KEY=${KEY}\nPORT=3000\nNODE_ENV=production\n` };

const publish = (project, steps, ...flags) => project.ralph(RUN, "--pr", project.agent(...steps), ...flags);
const pushed = (project) => project.sh("git -C ../remote for-each-ref --format='%(refname:short)'").split("\n");
const shortId = (project, commit) => project.sh(`git rev-parse --short=7 ${commit}`);
/** Every file and commit message that the remote has, and every pull request. */
const published = (project, pulls) =>
  project.sh("git -C ../remote cat-file --batch-all-objects --batch") + JSON.stringify(pulls);

describe("secrets", () => {
  test("a key from .env that is pasted into code is not pushed, and the ending names the commit", async () => {
    const project = new Project(ENV);
    const pulls = await withRepositories(project);
    const result = await publish(project, [`grep API_KEY .env > config.py; ${FIX}`]);
    expect(pushed(project), result.text).toEqual(["main"]);
    expect(pulls).toEqual([]);
    expect(endingOf(result)).toContain(shortId(project, BRANCH));
    expect(endingOf(result)).toContain("git push");
    expect(result.text).not.toContain(KEY);
  });

  test("a key that was pasted in one commit and removed in the next is not pushed, by ralph pr either", async () => {
    const project = new Project(ENV);
    await withRepositories(project);
    const step = `grep API_KEY .env > config.py; git add -A; git commit -qm Paste; rm config.py; ${FIX}`;
    await project.ralph(RUN, project.agent(step));
    const { code, text } = await project.ralph("pr");
    expect(pushed(project), text).toEqual(["main"]);
    expect(code).toBe(1);
    expect(text).toContain(shortId(project, `${BRANCH}~`));
  });

  test("a key from .env, a variable with a secret's name, and TOKEN=… in a check's command are masked", async () => {
    const project = new Project(ENV);
    const pulls = await withRepositories(project);
    project.env.DEPLOY_TOKEN = SECOND_KEY;
    const step = `echo I used ${KEY} and deployed with $DEPLOY_TOKEN; ${FIX}`;
    const { text } = await publish(project, [step], "--verify", `TOKEN=${THIRD_KEY} test -f token`);
    expect(published(project, pulls)).not.toContain(KEY);
    expect(published(project, pulls)).not.toContain(SECOND_KEY);
    expect(published(project, pulls)).not.toContain(THIRD_KEY);
    expect(pushed(project), text).toContain(BRANCH);
    expect(pulls[0].body).toContain("I used [secret]");
    expect(pulls[0].body).toContain("deployed with [secret]");
    expect(pulls[0].body).toContain("TOKEN=[secret]");
  });

  test("a .env.local that the agent commits is not pushed, and the ending names the commit", async () => {
    const project = new Project();
    const pulls = await withRepositories(project);
    const commit = `echo API_KEY=${KEY} > .env.local; git add -A; git commit -qm Env; git rev-parse HEAD > $ASIDE/commit`;
    const result = await publish(project, [`${commit}; ${FIX}`]);
    expect(published(project, pulls)).not.toContain(KEY);
    expect(endingOf(result)).toContain(".env.local");
    expect(endingOf(result)).toContain(project.read("../aside/commit").slice(0, 7));
    expect(endingOf(result)).toContain("git push");
  });

  test("new files with secrets' names are named and not pushed, and the work is", async () => {
    const files = {
      "prod.env": `API_KEY=${KEY}`,
      ".envrc": `export API_KEY=${KEY}`,
      "server.key": KEY,
      "credentials.json": `{"private_key": "${KEY}"}`,
    };
    const project = new Project();
    await withRepositories(project);
    const writes = Object.entries(files).map(([file, content]) => `echo '${content}' > ${file}`);
    const result = await publish(project, [[...writes, FIX].join("; ")]);
    expect(project.sh(`git -C ../remote log --format= --name-only main..${BRANCH}`)).toBe("token");
    for (const file of Object.keys(files)) expect(endingOf(result)).toContain(file);
  });

  test("a port and a mode from .env are no secrets, nor is a value that the remote holds already", async () => {
    const project = new Project({ ...ENV, "docs.md": `Try it with ${KEY}\n` });
    const pulls = await withRepositories(project);
    const { text } = await publish(project, [`cp .env config.py; echo On 3000 in production; ${FIX}`]);
    expect(pushed(project), text).toContain(BRANCH);
    expect(pulls[0].body).toContain("On 3000 in production");
  });
});

describe("unfinished work", () => {
  const REFUSE = "#!/bin/sh\ntest ! -f token || { echo Not that; exit 1; }\n";

  test("work that the pre-commit hook refused is committed at the cap, and pushed only by ralph pr", async () => {
    const project = new Project();
    await withRepositories(project);
    project.write(".git/hooks/pre-commit", REFUSE, 0o755);
    const result = await publish(project, [FIX], "--max-iterations", "1");
    expect(project.sh(`git show ${BRANCH}:token`)).toBe("fixed");
    expect(pushed(project), result.text).toEqual(["main"]);
    expect(endingOf(result)).toContain("hook");
    expect(endingOf(result)).toContain("ralph pr");
    expect((await project.ralph("pr")).code).toBe(0);
    expect(pushed(project)).toContain(BRANCH);
  });

  test("work that no hook refused is pushed at the cap, as a draft", async () => {
    const project = new Project();
    const pulls = await withRepositories(project);
    project.write(".git/hooks/pre-commit", REFUSE, 0o755);
    const { text } = await publish(project, ["touch half"], "--max-iterations", "1");
    expect(pushed(project), text).toContain(BRANCH);
    expect(pulls).toMatchObject([{ isDraft: true }]);
  });
});

describe("where it goes", () => {
  test("with nothing to push, the ending does not offer ralph pr", async () => {
    const project = new Project();
    await withRepositories(project);
    const ending = endingOf(await publish(project, [BLOCKED]));
    expect(ending).toContain("Nothing to push");
    expect(ending).not.toContain("ralph pr");
  });

  test("a stranger's pull request from a branch of the same name is left alone", async () => {
    const project = new Project();
    const pulls = await withRepositories(project);
    const theirs = {
      id: "1",
      number: 1,
      repository: "acme/app",
      url: "http://github.localhost/acme/app/pull/1",
      state: "OPEN",
      isDraft: true,
      body: "Theirs",
      baseRefName: "main",
      headRefName: BRANCH,
      headRepositoryOwner: { login: "stranger" },
      isCrossRepository: true,
    };
    pulls.push({ ...theirs });
    const { text } = await publish(project, [FIX]);
    expect(pulls[0]).toEqual(theirs);
    expect(pulls[1], text).toMatchObject({ headRefName: BRANCH, headRepositoryOwner: { login: "acme" } });
  });

  test("an upstream that origin is no fork of gets no pull request, and the base's unpushed commits are listed", async () => {
    const project = new Project();
    const pulls = await withRepositories(project, { upstream: "vendor/template" });
    project.sh("touch mine; git add mine; git commit -qm 'Not pushed yet'");
    const result = await publish(project, [FIX]);
    expect(pulls, result.text).toMatchObject([{ repository: "acme/app", isCrossRepository: false }]);
    expect(startOf(result)).toContain("acme/app");
    expect(startOf(result)).toContain(shortId(project, "main"));
    expect(endingOf(result)).toContain(shortId(project, "main"));
  });

  test("a true fork's pull request goes to its parent, which the start names", async () => {
    const project = new Project();
    const pulls = await withRepositories(project, { origin: "me/app", upstream: "acme/app", isFork: true });
    const result = await publish(project, [FIX]);
    expect(startOf(result)).toContain("acme/app");
    expect(pulls, result.text).toMatchObject([{ repository: "acme/app", headRepositoryOwner: { login: "me" } }]);
  });

  (which("gh") ? needs("git-lfs") : test)("under --wrap, the objects of LFS are sent, and no hook runs", async () => {
    const project = new Project({ ".gitattributes": "*.bin filter=lfs diff=lfs merge=lfs -text\n" });
    await withRepositories(project);
    project.sh("git lfs install; sed -i '1a touch $ASIDE/hook-ran' .git/hooks/pre-push");
    const { text } = await publish(project, [`echo weights > model.bin; ${FIX}`], "--wrap", "env");
    const id = createHash("sha256").update("weights\n").digest("hex");
    expect(project.sh(`git -C ../remote show ${BRANCH}:model.bin`), text).toContain(id);
    expect(project.sh(`find ../remote -name ${id} -exec cat {} +`)).toBe("weights");
    expect(project.has("../aside/hook-ran")).toBe(false);
  });
});

describe('keys are masked, and "fixes" and the address of an issue stay text', () => {
  test("in a story's summary, be the key from .env or kept uncommitted in a tracked file", async () => {
    const project = planned("A", { ...ENV, ".env.example": "API_KEY=\n" });
    const pulls = await withRepositories(project);
    project.sh(`git update-index --skip-worktree .env.example; echo API_KEY=${SECOND_KEY} > .env.example`);
    const step = `echo I used ${KEY}, not ${SECOND_KEY}. This fixes ${ISSUE}; ${WORK}`;
    const { text } = await runPlan(project, [`cat .env.example; ${step}`], "--pr");
    expect(pushed(project), text).toContain("ralph/demo");
    expect(pulls).toHaveLength(1);
    expect(published(project, pulls)).not.toContain(KEY);
    expect(published(project, pulls)).not.toContain(SECOND_KEY);
    expect(project.read("progress.txt")).toContain("I used [secret]");
    expect(project.sh(`cat '${(await project.ralph("report")).stdout.trim()}'`)).not.toContain(KEY);
    expect(pulls[0].body).not.toMatch(CLOSES);
    expect(pulls[0].body).toContain(`fixes (${ISSUE})`);
    expect(project.sh("git -C ../remote log --format=%B ralph/demo")).not.toMatch(CLOSES);
  });

  test("in the reason for giving up, which is in a commit's message too", async () => {
    const project = new Project(ENV);
    const pulls = await withRepositories(project);
    const giveUp = BLOCKED.replace("no key", `${KEY} is refused, and nothing fixes ${ISSUE}`);
    const { text } = await publish(project, [`touch half; ${giveUp}`]);
    expect(published(project, pulls)).not.toContain(KEY);
    expect(pushed(project), text).toContain(BRANCH);
    expect(pulls[0].body).toMatch(/\[secret\\?\]/);
    expect(project.sh(`git -C ../remote log --format=%B ${BRANCH}`)).toContain(`fixes (${ISSUE})`);
    expect(pulls[0].body).not.toMatch(CLOSES);
  });
});

test('"fixes" and the address of an issue stay text in the answer to a doubt', async () => {
  const project = new Project();
  const pulls = await withRepositories(project);
  const steps = [`echo '# TODO: implement' > lib.sh; ${FIX}`, `echo It fixes ${ISSUE}; ${CLAIM}`];
  await publish(project, steps, "--verify", "test -f token");
  expect(pulls[0].body.replace(/^```[\s\S]*?^```/gm, "")).not.toMatch(CLOSES);
  expect(pulls[0].body).toContain(`fixes (${ISSUE})`);
});

test("a key that the agent writes into the progress notes is masked, and the branch is pushed", async () => {
  const project = planned("A", ENV);
  const pulls = await withRepositories(project);
  const { text } = await runPlan(project, [`echo '## A: use ${KEY}' >> progress.txt; ${WORK}`], "--pr");
  expect(pushed(project), text).toContain("ralph/demo");
  expect(published(project, pulls)).not.toContain(KEY);
});

test("a rollback reverts stories that ran side by side and were pushed", async () => {
  const project = planned("AB");
  await withRepositories(project);
  await runPlan(project, [WORK], "--pr", "--parallel", "2");
  await project.ralph("rollback", "0");
  expect(project.sh("git log -1 --format=%s")).toMatch(/^revert/);
  expect(project.sh("git status --porcelain")).toBe("");
});
