// A worktree, the copy and the sandbox, with the real tools that tie a project to its path or to a cache.
import { symlinkSync } from "node:fs";
import { expect } from "vitest";
import { which } from "../../../src/process/which.ts";
import { needs } from "../../support/needs.ts";
import { CLAIM, DONE, Project, plan, story } from "../../support/project.ts";
import { endingOf, FIX, RUN } from "../../support/worktree.ts";
import { install } from "../install.ts";

function projectWith(programs, files, options) {
  const project = new Project(files, options);
  for (const [name, program] of programs.map((each) => [each.replace(/-new$/, ""), each]))
    symlinkSync(which(program), project.path(`../bin/${name}`));
  return project;
}

const PYTHON = {
  ".gitignore": ".venv\n__pycache__\n",
  "src/shop/__init__.py": "def total():\n    return 1\n",
  "tests/test_total.py":
    "import unittest, shop\nclass T(unittest.TestCase):\n    def test_total(self):\n        self.assertEqual(shop.total(), 2)\n",
};
const NAMED = '[project]\nname = "shop"\nversion = "1"\nrequires-python = ">=3.9"\n';
const MEND = `sed -i 's/return 1/return 2/' src/shop/__init__.py; ${CLAIM}`;
const UNITTEST = "python -m unittest discover -s tests";

needs("poetry")("Poetry's virtualenv, which is kept by the project's path, serves a worktree", async () => {
  const project = projectWith(["poetry"], { ...PYTHON, "pyproject.toml": NAMED });
  project.sh("poetry install -q; git add -A; git commit -qm Lock");
  const run = await project.ralph(
    RUN,
    project.agent(MEND),
    "--verify",
    `poetry run ${UNITTEST}`,
    "--max-iterations",
    "1",
  );
  expect(endingOf(run)).toContain("completed: proved");
  expect(project.sh("poetry run python -c 'import shop; print(shop.total())'")).toBe("1");
});

const UV = {
  ...PYTHON,
  "pyproject.toml": `${NAMED}[build-system]\nrequires = ["uv_build"]\nbuild-backend = "uv_build"\n`,
};

needs("uv").each([
  ["with the user's environment", "uv sync -q --offline", []],
  ["with none yet, in the sandbox", "uv lock -q --offline; rm -rf ~/.cache/uv", ["--sandbox"]],
])("uv works in a worktree %s", async (_how, prepare, flags) => {
  const project = projectWith(["uv"], UV);
  project.sh(`${prepare}; git add -A; git commit -qm Lock`);
  const agent = ["--agent-command", MEND];
  const run = await project.ralph(
    RUN,
    agent,
    "--verify",
    `uv run --offline ${UNITTEST}`,
    "--max-iterations",
    "1",
    flags,
  );
  expect(endingOf(run), run.text).toContain("completed: proved");
  expect(project.has("../home/.cache/uv")).toBe(!flags.length);
  expect(project.sh("uv run -q --offline python -c 'import shop; print(shop.total())'")).toBe("1");
});

needs("go")("a cold go test works in the sandbox, and leaves the user's caches alone", async () => {
  const test = 'package a\nimport "testing"\nfunc TestA(t *testing.T) {}\n';
  const project = projectWith(["go"], { "go.mod": "module a\n", "a_test.go": test });
  const run = await project.ralph(
    "run",
    "Go",
    "--agent-command",
    FIX,
    "--verify",
    "go test ./...",
    "--sandbox",
    "--proof",
    "off",
    "--max-iterations",
    "1",
  );
  expect(run.code, run.text).toBe(0);
  expect(project.has("../home/.cache/go-build")).toBe(false);
});

needs("cmake")("a copied CMake build folder builds the worktree, and ralph init finds the check", async () => {
  const lists =
    "cmake_minimum_required(VERSION 3.21)\nproject(a C)\nenable_testing()\nadd_executable(a a.c)\nadd_test(NAME a COMMAND a)\n";
  const project = projectWith(["cmake", "ctest"], {
    ".gitignore": "build\n",
    "CMakeLists.txt": lists,
    "a.c": "int main() { return 1; }\n",
  });
  expect((await project.ralph("init")).stdout).toContain("The check for tests fails (1 test, 1 failing)");
  const before = project.sh("md5sum build/a");
  const run = await project.ralph(RUN, project.agent(`sed -i s/1/0/ a.c; ${CLAIM}`), "--max-iterations", "1");
  expect(endingOf(run), run.text).toContain("completed: proved");
  expect(project.sh("md5sum build/a")).toBe(before);
});

needs("bun").each([
  [
    "bun",
    { "package.json": {}, "bun.lock": "", "a.test.ts": 'import { test } from "bun:test";\ntest("a", () => {});\n' },
  ],
  ["deno", { "deno.json": {}, "a_test.ts": 'Deno.test("a", () => {});\n' }],
])("ralph init finds the tests of %s, with a report", async (program, files) => {
  const { stdout } = await projectWith([program], files).ralph("init");
  expect(stdout).toContain("The check for tests passes (1 test)");
});

needs("git-crypt")("a worktree has git-crypt's files in the clear, and its branch has them encrypted", async () => {
  const project = new Project();
  project.sh(
    "git-crypt init; echo 'token filter=git-crypt' > .gitattributes; echo old > token; git add -A; git commit -qm Secret",
  );
  const run = await project.ralph(
    RUN,
    project.agent(`grep -q old token && ${FIX}`),
    "--max-iterations",
    "1",
    "--verify",
    "grep -q fixed token",
  );
  expect(run.code, run.text).toBe(0);
  expect(project.sh("git cat-file blob ralph/fix-token-refresh:token | strings")).toContain("GITCRYPT");
});

needs("git-new")(
  "a hook in the configuration runs for a commit of the work, and for no other git of ours",
  async () => {
    const project = projectWith(["git-new"]);
    const hook = (name, event, command) =>
      project.sh(`git config hook.${name}.event ${event}; git config hook.${name}.command '${command}'`);
    hook("spy", "post-checkout", "touch $ASIDE/spied");
    hook("spoil", "pre-commit", "echo spoilt > token; git add token; true");
    const run = await project.ralph(
      RUN,
      project.agent(FIX),
      "--verify",
      "grep -q fixed token",
      "--max-iterations",
      "1",
    );
    expect(project.has("../aside/spied")).toBe(false);
    expect(run.stdout).toContain("the commit hook changed token");
  },
);

needs("git-new")("a cherry-pick that has stopped is seen in a reftable", async () => {
  const project = projectWith(["git-new"], { "prd.json": plan(story("A")) }, { git: false });
  project.sh("git init -q --ref-format=reftable; git add -A; git commit -qm first; git cherry-pick HEAD || true");
  expect((await project.ralph("run", project.agent(FIX), "--verify", "true")).stderr).toContain(
    "in the middle of a cherry-pick",
  );
});

needs("npm")("Claude Code may install and build, and may neither install globally nor deploy", async () => {
  const scripts = { build: "touch built", deploy: "touch deployed" };
  const project = new Project({ "package.json": { scripts }, "lib/package.json": { name: "lib", version: "1.0.0" } });
  project.env.npm_config_prefix = project.path("../prefix");
  const commands = [
    "npm install --offline ./lib",
    "npm run build",
    "npm install -g ./lib",
    "npm install ./lib --global",
    "npm run deploy",
  ];
  await install(project, "claude", [...commands.map((bash) => ({ bash })), DONE.replace("COMPLETE", "BLOCKED")]);
  const run = await project.ralph("run", "Go", "--verify", "true");
  expect(run.stdout).toContain("the agent may install with npm (never globally)");
  expect(project.has("node_modules/lib")).toBe(true);
  expect(project.has("built")).toBe(true);
  expect((await project.events("denied")).map(({ what }) => what)).toEqual(commands.slice(2));
  expect(endingOf(run)).toContain("ralph resume --allow ");
});
