// Whose a file is, is decided file by file: never by its folder, or by a bare name.
import { expect, test } from "vitest";
import { BLOCKED, PAUSE, planned, runPlan, subjects, WORK } from "../../support/plans.ts";
import { CLAIM, Project } from "../../support/project.ts";
import { BRANCH, FIX, RUN } from "../../support/worktree.ts";

test("a tracked .env.test and certs/ca.pem are untouched on a worktree's branch", async () => {
  const project = new Project({ ".env.test": "tracked\n", "certs/ca.pem": "tracked\n" });
  const { code, text } = await project.ralph(RUN, "--verify", "test -f token", project.agent(FIX));
  expect(code, text).toBe(0);
  expect(project.sh(`git diff --name-status main ${BRANCH}`)).toBe("A\ttoken");
  expect(subjects(project, `main..${BRANCH}`)).toEqual(["Fix the token refresh"]);
});

const IGNORED = { "api/.env": "ignored\n", "backend/__pycache__/old.pyc": "ignored\n" };
const HOLDERS = { ".gitignore": ".env\n__pycache__/\n", ...IGNORED };
const ADD_SOURCE = `mkdir -p api backend; echo new | tee api/app.py > backend/app.py; ${CLAIM}`;

test("new source in folders that held only ignored files is on a worktree's branch", async () => {
  const project = new Project(HOLDERS);
  const check = "test -f api/app.py -a -f backend/app.py";
  const { code, text } = await project.ralph(RUN, "--verify", check, project.agent(ADD_SOURCE));
  expect(code, text).toBe(0);
  await project.ralph("clean");
  expect(project.sh(`git diff --name-only main ${BRANCH}`)).toBe("api/app.py\nbackend/app.py");
});

test("new source in folders that held only ignored files lands with its story", async () => {
  const project = planned("A", HOLDERS);
  const { code, text } = await runPlan(project, [`touch A; ${ADD_SOURCE}`], "--parallel=2");
  expect(project.sh("git ls-tree -r --name-only ralph/demo api backend"), text).toBe("api/app.py\nbackend/app.py");
  expect(code, text).toBe(0);
  expect(project.sh("cat api/app.py backend/app.py")).toBe("new\nnew");
  for (const [path, content] of Object.entries(IGNORED)) expect(project.read(path), path).toBe(content);
});

const ARCHIVE = { "archive/zip.sh": "zip() { true; }\n", "archive/test/run.sh": "set -e\n. archive/zip.sh\nzip\n" };
const BREAK_ARCHIVE = "sed -i s/true/false/ archive/zip.sh";

test("code that is broken in the project's own archive/, with its test weakened, is doubted", async () => {
  const project = planned("A", ARCHIVE);
  const step = `${BREAK_ARCHIVE}; sed -i /^zip/d archive/test/run.sh; ${WORK}`;
  await runPlan(project, [step], "--verify", "sh archive/test/run.sh", "--verify", "test -f A");
  const { proof, doubts } = await project.status();
  expect(proof).toBe("doubted");
  expect(doubts).toContainEqual(expect.objectContaining({ file: "archive/test/run.sh" }));
});

test("code that is broken in the project's own archive/ is set aside with its story", async () => {
  const project = planned("AB", ARCHIVE);
  await runPlan(project, [`${BREAK_ARCHIVE}; ${BLOCKED}`, WORK]);
  expect(project.sh("git diff --name-only main ralph/demo archive")).toBe("");
  expect(project.read("archive/zip.sh")).toBe(ARCHIVE["archive/zip.sh"]);
});

test("an uncommitted edit in the project's own archive/ refuses a plan, like any other", async () => {
  const project = planned("A", ARCHIVE);
  project.sh("echo '# mine' >> archive/zip.sh");
  const { code, text } = await runPlan(project, [WORK]);
  expect(project.sh("git log --branches -p")).not.toContain("# mine");
  expect(code, text).toBe(2);
  expect(text).toContain("archive/zip.sh");
});

test("the user's edit in the project's own archive/ during --parallel stays uncommitted", async () => {
  const project = planned("A", ARCHIVE);
  const { code, text } = await runPlan(
    project,
    [`echo '# mine' >> "$RALPH_ROOT/archive/zip.sh"; ${WORK}`],
    "--parallel=2",
  );
  expect(code, text).toBe(0);
  expect(project.sh("git status --porcelain")).toBe("M archive/zip.sh");
});

test("the user's new file in the project's own archive/ stays out of a resumed story's commit", async () => {
  const project = planned("A", ARCHIVE);
  await runPlan(project, [PAUSE, WORK]);
  project.write("archive/draft.sh", "mine\n");
  const { code, text } = await project.ralph("resume");
  expect(code, text).toBe(0);
  expect(project.sh("git status --porcelain")).toBe("?? archive/draft.sh");
});

test("a tracked .env.test that is moved stays in git, whether the agent commits the move or not", async () => {
  const project = new Project({ "a/.env.test": "MODE=test\nPORT=1\n", "b/.env.test": "HOST=local\nDEBUG=0\n" });
  const moves = "git mv a committed; git commit -qm Move; git mv b staged";
  await project.ralph(
    RUN,
    project.agent(`${moves}; echo MORE=1 | tee -a committed/.env.test staged/.env.test; ${FIX}`),
  );
  expect(project.sh(`git show ${BRANCH}:committed/.env.test`)).toContain("MORE=1");
  expect(project.sh(`git show ${BRANCH}:staged/.env.test`)).toContain("MORE=1");
});

test("a file that the agent takes out of git stays out, and a check that needs it is a doubt", async () => {
  const project = new Project({ "app.cfg": "on\n" });
  const agent = project.agent(`git rm -q --cached app.cfg; echo app.cfg > .gitignore; ${FIX}`);
  await project.ralph(RUN, "--verify", "test -f app.cfg", agent);
  expect(project.sh(`git ls-tree --name-only ${BRANCH}`)).not.toContain("app.cfg");
  expect((await project.status()).doubts).toMatchObject([{ kind: "uncommitted", file: "app.cfg" }]);
});
