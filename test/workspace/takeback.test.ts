// Nothing is taken away without a copy, and "undone" is said only of what was.
import { existsSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { BLOCKED, planned, runPlan, subjects, WORK } from "../support/plans.ts";
import { CLAIM, Project, RALPH } from "../support/project.ts";
import { endingOf, FIX, RUN, withSubmodule } from "../support/worktree.ts";

const RESULTS = ["data/results.csv", "app.sqlite"];
const LEAVE_RESULTS = `mkdir data; echo results | tee ${RESULTS.join(" ")}`;
const IGNORE = { ".gitignore": "data/\n*.sqlite\nnode_modules/\n__pycache__/\ndist/\n.env\n" };
const climb = (project, steps, score = "cat n") =>
  project.ralph("run", "Go", project.agent(...steps), "--lower-score", score, "--max-iterations", `${steps.length}`);

test("clean keeps a worktree where the agent left ignored results, and names them", async () => {
  const project = new Project(IGNORE);
  await project.ralph(RUN, project.agent(`pwd > $ASIDE/where; ${LEAVE_RESULTS}; ${FIX}`));
  const { text } = await project.ralph("clean");
  for (const file of RESULTS) {
    expect(existsSync(join(project.read("../aside/where").trim(), file)), `${file}\n${text}`).toBe(true);
    expect(text).toContain(file);
  }
});

test("a landing keeps the ignored results that the agent left, and the ending names them", async () => {
  const project = planned("A", IGNORE);
  const result = await runPlan(project, [`${LEAVE_RESULTS}; ${WORK}`], "--parallel=2");
  expect(result.code, result.text).toBe(0);
  const { id } = await project.status();
  for (const file of RESULTS) {
    expect(project.sh(`find .git/ralph/runs/${id} -path '*/kept/*${file}' -exec cat {} +`), file).toBe("results");
    expect(endingOf(result)).toContain(file);
  }
});

test("clean removes a worktree that holds only dependencies, caches, build output and unchanged copies", async () => {
  const project = new Project({ ...IGNORE, ".env": "PORT=3000\n", "data/input.csv": "mine\n" });
  const build = "for each in node_modules __pycache__ dist; do mkdir $each; echo made > $each/file; done";
  await project.ralph(RUN, project.agent(`pwd > $ASIDE/where; ${build}; ${FIX}`));
  const { text } = await project.ralph("clean");
  expect(existsSync(project.read("../aside/where").trim()), text).toBe(false);
});

test("the replay changes nothing behind a link that took the place of test/fixtures", async () => {
  const project = new Project({ "test/fixtures/a.txt": "old\n", "test/run.sh": "test -f test/fixtures/a.txt\n" });
  project.write("../aside/real/a.txt", "real\n");
  const agent = project.agent(`rm -r test/fixtures; ln -s $ASIDE/real test/fixtures; ${FIX}`, CLAIM);
  const { text } = await project.ralph("run", "Go", agent, "--verify", "sh test/run.sh", "--max-iterations", "2");
  expect(project.sh("cd $ASIDE/real; grep -r . . || true"), text).toBe("./a.txt:real");
});

test("a commit in b/ stays when a climb in a/ undoes an attempt, and so do uncommitted files", async () => {
  const project = new Project({ "a/n": "10\n", "b/x": "old\n" });
  project.dir = project.path("a");
  const { text } = await climb(project, [
    "echo 64 > n; (cd ../b; echo mine > x; git commit -qm Mine x)",
    "{ cat ../b/x n; git status --porcelain; } > $ASIDE/between; echo 64 > n; echo more | tee ../b/x > ../b/new",
  ]);
  expect(subjects(project, "HEAD"), text).toEqual(["first", "Mine"]);
  expect(project.read("../aside/between"), text).toBe("mine\n10\n");
  expect(project.sh("git status --porcelain"), text).toBe("M b/x\n?? b/new");
  expect(project.read("n")).toBe("10\n");
});

test("a merge that an attempt leaves open is undone with it", async () => {
  const project = new Project({ n: "10\n" });
  project.sh("git switch -qc other; echo 64 > n; touch theirs; git add -A; git commit -qm Other; git switch -q main");
  const { text } = await climb(project, ["git merge -q --no-ff --no-commit other"]);
  expect(project.has(".git/MERGE_HEAD"), text).toBe(false);
  expect(project.read("n")).toBe("10\n");
  expect(project.sh("git status --porcelain")).toBe("");
  expect(subjects(project, "HEAD")).toEqual(["first"]);
});

test("an attempt that edits a submodule pauses the climb, which names it", async () => {
  const project = new Project({ n: "100\n" });
  withSubmodule(project, { extra: "0\n" });
  const steps = ["echo 101 > n; echo 500 > sub/extra", "echo 80 > n"];
  const result = await climb(project, steps, "echo $(($(cat n) + $(cat sub/extra)))");
  expect(result.code, result.text).toBe(7);
  expect(endingOf(result)).toMatch(/\bsub\b/);
  expect(project.prompts).toHaveLength(1);
});

test("an attempt that grows a tracked file past 50 MB pauses the climb, which names it", async () => {
  const project = new Project({ n: "100\n", "table.bin": "small\n" });
  const result = await climb(project, ["echo 101 > n; truncate -s 51M table.bin", "echo 80 > n"]);
  expect(result.code, result.text).toBe(7);
  expect(endingOf(result)).toContain("table.bin");
  expect(project.prompts).toHaveLength(1);
});

test.each([
  ["new", {}],
  ["tracked", { "progress.txt": "Ideas\n" }],
])("a %s progress.txt survives an undo, and the agent is told so", async (_how, files) => {
  const project = new Project({ n: "10\n", ...files });
  await climb(project, ["echo 64 > n; echo A cache is slower >> progress.txt", "echo 8 > n"]);
  expect(project.sh("cat progress.txt || true")).toContain("A cache is slower");
  expect(project.prompts[0]).toContain("progress.txt");
  expect(project.read("n")).toBe("8\n");
});

/** Stands for a large undo: it is slow to reach the files of many/, and the process is killed at the tenth of them. */
const KILL_IN_UNDO = `const fs = require("node:fs");
let taken = 0;
for (const name of ["renameSync", "unlinkSync", "rmSync"]) {
  const real = fs[name];
  fs[name] = (path, ...rest) => {
    if (String(path).startsWith(process.cwd() + "/many/")) {
      if (++taken === 1) Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 1300);
      if (taken === 10) process.kill(process.pid, "SIGKILL");
    }
    return real(path, ...rest);
  };
}\n`;

test.each(["resume", "cancel"])("an undo that was killed among its deletions is finished by %s", async (command) => {
  const many = Object.fromEntries(Array.from({ length: 20 }, (_, at) => [`many/${at}`, `file ${at}\n`]));
  const project = new Project({ n: "10\n", ...many });
  project.write("../aside/kill.cjs", KILL_IN_UNDO);
  const agent = project.agent("echo 64 > n; for each in many/*; do echo worse >> $each; done", BLOCKED);
  const args = ["--require", project.path("../aside/kill.cjs"), RALPH, "run", "Go", ...agent, "--lower-score", "cat n"];
  const killed = project.spawn(process.execPath, args);
  await killed.done;
  expect(killed.signalCode).toBe("SIGKILL");
  const { text } = await project.ralph(command);
  expect(project.sh("git status --porcelain"), text).toBe("");
});

test("a plan's rollback changes nothing when its commit cannot be signed", async () => {
  const project = planned("AB");
  await runPlan(project, [WORK]);
  project.sh("touch mine; git add mine; git commit -qm Mine");
  project.sh("git config commit.gpgSign true; git config gpg.program false");
  const branches = project.sh("git for-each-ref refs/heads");
  const { code, text } = await project.ralph("rollback", "0");
  expect(code, text).not.toBe(0);
  expect(project.sh("git status --porcelain")).toBe("");
  expect(project.sh("git for-each-ref refs/heads")).toBe(branches);
  expect(await project.status()).toMatchObject({ status: "completed", stories: { passed: 2 } });
});

test("--restart saves an ignored file that the base tracks, and says where", async () => {
  const project = planned("A", { "local.cfg": "shared\n" });
  await runPlan(project, [`git rm -q --cached local.cfg; echo local.cfg > .gitignore; ${WORK}`]);
  project.write("local.cfg", "mine\n");
  const { code, text } = await runPlan(project, [WORK], "--restart");
  expect(code, text).toBe(0);
  const saved = /refs\/ralph\/saved\/[\w-]+/.exec(text)?.[0];
  expect(saved, text).toBeDefined();
  expect(project.sh(`git show ${saved}:local.cfg`)).toBe("mine");
});

test("a later run's file stays on a continued branch when the older run is rolled back", async () => {
  const project = new Project();
  const run = () => project.ralph(RUN, "--branch", "fix", project.agent(`echo $N > work-$N; ${CLAIM}`));
  await run();
  const older = await project.status();
  await run();
  const { text } = await project.ralph("rollback", "0", "--run", older.id);
  expect(project.sh("git ls-tree --name-only fix"), text).toContain("work-2");
});
