import { existsSync, readFileSync, utimesSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { feat, subjects, WORK } from "../support/plans.ts";
import { CLAIM, Project, ROOT } from "../support/project.ts";

const BRANCH = "ralph/stored-task";
const FINISH = `echo two > second; ${CLAIM}`;

/**
 * A whole project, with its git folder and its worktrees, as release 0dff725 left it. These are never regenerated: every
 * later release must finish them. Files get their times back, since those tell a copy or a crash from a later edit.
 */
function stored(name) {
  const project = new Project({}, { git: false });
  const fixture = join(ROOT, `test/fixtures/release-0dff725/${name}.json`);
  const { text, binary, times } = JSON.parse(readFileSync(fixture, "utf8"));
  for (const [path, content] of Object.entries(text))
    project.write(`../${path}`, content.replaceAll("{{BASE}}", project.base));
  for (const [path, content] of Object.entries(binary)) project.write(`../${path}`, Buffer.from(content, "base64"));
  for (const [path, time] of Object.entries(times)) utimesSync(project.path(`../${path}`), time / 1000, time / 1000);
  project.dir = project.path("../code/acme/app");
  return project;
}

const worktreeOf = (project) => project.sh("git worktree list --porcelain | sed -n 's/^worktree //p' | sed 1d");
const delivered = (project) => project.sh(`git diff --name-only main ${BRANCH} | xargs`);

async function succeed(project, ...args) {
  const { code, text } = await project.ralph(...args);
  expect(code, text).toBe(0);
  return text;
}

test.each([
  ["worktree-unfinished", "test -f node_modules/dep -a -f .env"],
  ["worktree-set-up", "test -f made-by-setup"],
])("%s is finished in one commit of the agent's files, and then cleaned", async (name, isPrepared) => {
  const project = stored(name);
  const worktree = worktreeOf(project);
  project.agent(`${isPrepared} || exit 1; ${FINISH}`);
  await succeed(project, "resume");
  expect(await project.status()).toMatchObject({ status: "completed", proof: "proved", iteration: 2 });
  expect(subjects(project, `main..${BRANCH}`)).toEqual([expect.not.stringContaining("wip")]);
  expect(delivered(project)).toBe("first second");
  expect(project.sh("git status --porcelain")).toBe("");
  const text = await succeed(project, "clean");
  expect(existsSync(worktree), text).toBe(false);
});

test.each(["worktree-unfinished", "worktree-set-up"])(
  "%s is cancelled and cleaned, and keeps its work",
  async (name) => {
    const project = stored(name);
    const worktree = worktreeOf(project);
    await project.ralph("cancel");
    const text = await succeed(project, "clean");
    expect(existsSync(worktree), text).toBe(false);
    expect(delivered(project)).toBe("first");
  },
);

test("a completed run's worktree is cleaned, and its branch and its diff stay", async () => {
  const project = stored("worktree-completed");
  const worktree = worktreeOf(project);
  const text = await succeed(project, "clean");
  expect(existsSync(worktree), text).toBe(false);
  expect(delivered(project)).toBe("first second");
  expect(await succeed(project, "diff", "--all")).toMatch(/\+one[\s\S]*\+two/);
  expect(project.has(".env")).toBe(true);
});

test.each(["worktree-completed", "doubt-completed"])(
  "%s takes a follow-up, and keeps its earlier doubts",
  async (name) => {
    const project = stored(name);
    const { doubts } = await project.status();
    project.agent(`touch third; ${CLAIM}`);
    await succeed(project, "resume", "One more");
    expect(await project.status()).toMatchObject({ status: "completed", doubts, follow_ups: [{ title: "One more" }] });
  },
);

test("a completed run's worktree is rolled back on its branch, and keeps its copies", async () => {
  const project = stored("worktree-completed");
  await succeed(project, "rollback", "1");
  expect(delivered(project)).toBe("first");
  expect(existsSync(join(worktreeOf(project), ".env"))).toBe(true);
  expect(existsSync(join(worktreeOf(project), "node_modules/dep"))).toBe(true);
});

test.each(["climb-paused", "climb-killed-in-undo"])(
  "%s goes on from its best, and reaches its target",
  async (name) => {
    const project = stored(name);
    project.agent("cat n > $ASIDE/found; echo 2 > n");
    await succeed(project, "resume");
    expect(project.read("../aside/found")).toBe("8\n");
    expect(project.prompts[0]).toMatch(/Start: 10. Best so far: 8[\s\S]*undone: worse \| Tried a cache/);
    expect(await project.status()).toMatchObject({ status: "completed", score: { start: 10, best: 2 } });
    expect(subjects(project, "HEAD")).toEqual(["first", "Eight"]);
    expect(project.sh("git status --porcelain --untracked-files=no")).toBe("M n");
    expect(project.has("cache")).toBe(false);
    expect(project.sh("git log --format=%s --glob=refs/ralph/saved")).toContain("Worse");
  },
);

test.each(["climb-paused", "climb-killed-in-undo"])("%s is cancelled, and leaves its best", async (name) => {
  const project = stored(name);
  await project.ralph("cancel");
  expect(project.read("n")).toBe("8\n");
  expect(subjects(project, "HEAD")).toEqual(["first", "Eight"]);
  expect(project.sh("git status --porcelain")).toBe("");
});

test("a paused climb is rolled back to its start", async () => {
  const project = stored("climb-paused");
  await succeed(project, "rollback", "0");
  expect(project.read("n")).toBe("10\n");
  expect(project.has("half")).toBe(false);
});

test("a doubt that was asked is answered by the next claim, and is not asked again", async () => {
  const project = stored("doubt-asked");
  project.agent(`echo It was wrong.; ${CLAIM}`);
  await succeed(project, "resume");
  expect(project.prompts).toEqual([expect.stringContaining("- test/run.sh")]);
  expect(await project.status()).toMatchObject({
    proof: "doubted",
    doubts: [{ kind: "replay", file: "test/run.sh", answer: "It was wrong." }],
  });
});

test("a doubt that was asked is gone once it is fixed", async () => {
  const project = stored("doubt-asked");
  project.agent(`git checkout -q test; sed -i s/false/true/ lib.sh; ${CLAIM}`);
  await succeed(project, "resume");
  expect(await project.status()).toMatchObject({ proof: "proved", doubts: [] });
});

test("a completed run keeps its doubt and the answer, and is rolled back", async () => {
  const project = stored("doubt-completed");
  expect(await project.status()).toMatchObject({
    status: "completed",
    proof: "doubted",
    doubts: [{ kind: "replay", file: "test/run.sh", answer: "The test was wrong." }],
  });
  expect(await succeed(project, "report", "--markdown")).toMatch(/Doubted.*\. test\/run\.sh[\s\S]*The test was wrong/);
  await succeed(project, "rollback", "0");
  expect(project.sh("git status --porcelain")).toBe("");
});

test("a parallel plan lands the story that was in its worktree, without the copies", async () => {
  const project = stored("parallel-stopped");
  project.agent(WORK);
  await succeed(project, "resume");
  expect(subjects(project)).toEqual([..."ABC"].map(feat));
  expect(project.sh("git show --format= --name-only HEAD~ | xargs")).toBe("B first prd.json progress.txt");
  expect(project.sh("git status --porcelain")).toBe("");
  expect(project.has(".ralph-worktrees")).toBe(false);
});

test("a parallel plan that is cancelled and cleaned keeps the story's work", async () => {
  const project = stored("parallel-stopped");
  const worktree = worktreeOf(project);
  await project.ralph("cancel");
  expect(await succeed(project, "clean")).toContain("first");
  expect(readFileSync(join(worktree, "first"), "utf8")).toBe("one\n");
});

test("a parallel plan is rolled back, and its story's commit is kept", async () => {
  const project = stored("parallel-stopped");
  await succeed(project, "rollback", "0");
  expect(subjects(project)).toEqual([]);
  expect(project.has("A")).toBe(false);
  expect(project.sh("git log --format=%s --branches='archive/*'")).toContain(feat("A"));
});

test.each([
  ["worktree-unfinished", "first"],
  ["worktree-set-up", "first"],
  ["worktree-completed", "second"],
  ["climb-paused", "half"],
  ["climb-killed-in-undo", "Tried a cache"],
  ["doubt-asked", "test/run.sh"],
  ["doubt-completed", "test/run.sh"],
  ["parallel-stopped", "Title of A"],
])("%s has a report, which shows %s", async (name, shown) => {
  const project = stored(name);
  const out = project.path("../aside/report.html");
  await succeed(project, "report", "--out", out);
  const page = readFileSync(out, "utf8");
  expect(page).toMatch(/class="path"[\s\S]*id="iteration-1"/);
  expect(page).toContain(shown);
});
