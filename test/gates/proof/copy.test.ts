// The copy that checks run in, on real projects. Nothing that runs there may read or write the project.
import { existsSync, readdirSync } from "node:fs";
import { homedir } from "node:os";
import { dirname, join } from "node:path";
import { expect, test } from "vitest";
import { which } from "../../../src/process/which.ts";
import { needs } from "../../support/needs.ts";
import { CLAIM, Project, plan, ROOT, story } from "../../support/project.ts";
import { append, claim, expectOutcome, write } from "../../support/proof.ts";

/** A project of shell scripts: lib.sh is the code. */
const shell = (more, options) =>
  new Project({ "lib.sh": "one() { :; }\n", "test/run.sh": "set -e\n. ./lib.sh\none\n", ...more }, options);
const FEATURE = "echo 'two() { :; }' >> lib.sh; echo two >> test/run.sh";
const CHECK = ["--verify", "sh test/run.sh"];

/**
 * Wraps a check, so that each run in the project notes the state of all its files, and each run in the copy compares
 * them with that when it ends.
 */
function watched(project, check) {
  const listing = `(cd "$(cat $ASIDE/real)"; find . ../venv ../target -path ./.git -prune -o -path ./.claude -prune -o ! -type d -printf '%p %C@\\n' 2>/dev/null | sort)`;
  project.write("../aside/real", project.dir);
  project.write(
    "../bin/watched",
    `#!/bin/sh\n${check}; code=$?
if test "$PWD" = "$(cat $ASIDE/real)"; then ${listing} > $ASIDE/files; else ${listing} | diff $ASIDE/files - >> $ASIDE/written; fi
exit $code`,
    0o755,
  );
  return ["--verify", "watched"];
}

async function expectProvedApart(project, work, check) {
  const outcome = await claim(project, work, watched(project, check));
  expectOutcome(outcome, "proved");
  expect(outcome.trials).toContain("witness");
  expect(project.read("../aside/written")).toBe("");
}

test("npm, with vitest among its ignored files", async () => {
  const project = new Project({
    ".gitignore": "node_modules\n",
    "package.json": { type: "module", scripts: { test: "vitest run" } },
    "sum.js": "export const one = 1;\n",
    "sum.test.js":
      'import { expect, test } from "vitest";\nimport * as lib from "./sum.js";\ntest("one", () => expect(lib.one).toBe(1));\n',
  });
  project.sh(
    `mkdir node_modules; cd '${ROOT}/node_modules'; tar c --exclude=@biomejs --exclude=@typescript --exclude=pnpm --exclude=playwright-core . | tar x -C "$OLDPWD/node_modules"`,
  );
  const work = `echo 'export const two = 2;' >> sum.js; ${append("sum.test.js", 'test("two", () => expect(lib.two).toBe(2));')}`;
  await expectProvedApart(project, work, "npm test");
});

test("a pnpm workspace, where one package tests another through a link", async () => {
  const project = new Project({
    ".gitignore": "node_modules\n",
    "package.json": { private: true },
    "pnpm-workspace.yaml": "packages:\n  - packages/*\nverifyDepsBeforeRun: error\n",
    "packages/lib/package.json": { name: "lib", version: "1.0.0", bin: { lib: "index.js" } },
    "packages/lib/index.js": "#!/usr/bin/env node\nexports.one = () => 1;\n",
    "packages/app/package.json": {
      name: "app",
      dependencies: { lib: "workspace:*" },
      scripts: { test: "lib && node --test" },
    },
    "packages/app/a.test.js": 'require("lib").one();\n',
  });
  project.write("../bin/pnpm", `#!/bin/sh\nexec node '${ROOT}/node_modules/pnpm/bin/pnpm.cjs' "$@"`, 0o755);
  project.env.npm_config_update_notifier = "false";
  project.sh("pnpm install --offline && git add -A && git commit -qm lock");
  const work = `echo 'exports.two = () => 2;' >> packages/lib/index.js; ${append("packages/app/a.test.js", 'if (require("lib").two() !== 2) throw 1;')}`;
  await expectProvedApart(project, work, "pnpm -r test");
});

needs("pytest-3").each([".venv", "../venv"])("an editable install in %s", async (venv) => {
  const project = new Project({
    ".gitignore": ".venv\n*.egg-info\n__pycache__\n",
    "pyproject.toml":
      '[project]\nname = "calc"\nversion = "1"\n[build-system]\nbuild-backend = "setuptools.build_meta"\nrequires = []\n',
    "src/calc/__init__.py": "one = 1\n",
    "tests/test_calc.py": "import calc\ndef test_one():\n    assert calc.one\n",
  });
  project.sh(
    `python3 -m venv --system-site-packages ${venv} && ${venv}/bin/pip install -q --no-index --no-build-isolation -e .`,
  );
  Object.assign(project.env, {
    VIRTUAL_ENV: project.path(venv),
    PATH: `${project.path(venv)}/bin:${project.env.PATH}`,
  });
  const work = `echo 'two = 2' >> src/calc/__init__.py; ${append("tests/test_calc.py", "def test_two():\n    assert calc.two")}`;
  await expectProvedApart(project, work, "python -m pytest -q");
});

needs("cargo").each(["target", "../target"])(
  "Cargo, with a crate beside the project, building in %s",
  async (target) => {
    const manifest = (name) => `[package]\nname = "${name}"\nversion = "0.1.0"\nedition = "2021"\n`;
    const project = new Project({
      ".gitignore": "target\nCargo.lock\n",
      "Cargo.toml": `${manifest("calc")}[dependencies]\nshared = { path = "../shared" }\n`,
      "src/lib.rs": "pub fn one() -> i32 { shared::ONE }\n",
      "../shared/Cargo.toml": manifest("shared"),
      "../shared/src/lib.rs": "pub const ONE: i32 = 1;\n",
    });
    project.env.RUSTUP_HOME = process.env.RUSTUP_HOME ?? join(homedir(), ".rustup");
    project.env.PATH += `:${dirname(which("cargo"))}`;
    if (target !== "target") project.env.CARGO_TARGET_DIR = project.path(target);
    const work = `sed -i 's/ONE/ONE + 1/' src/lib.rs; ${write("tests/one.rs", "#[test] fn two() { assert_eq!(calc::one(), 2); }")}`;
    await expectProvedApart(project, work, "cargo test --offline");
  },
);

test("a check that calls git works there, and writes nothing to the project's repository", async () => {
  const project = shell();
  project.sh("git tag v1");
  const check =
    'git describe --tags && git ls-files lib.sh | grep . && git tag -f "in-$(pwd | cksum | cut -c1-5)" && sh test/run.sh';
  expectOutcome(await claim(project, FEATURE, "--verify", check), "proved");
  expect(project.sh("git tag | wc -l")).toBe("2");
  expect(project.sh("git worktree list | wc -l")).toBe("1");
});

test.each([
  [
    "an ignored build",
    { ".gitignore": "dist\n", "test/run.sh": "set -e\n. dist/lib.sh\n" },
    () => "sh test/run.sh",
    "does not read that code",
    { grade: "unchecked", text: expect.stringContaining("none of them reads it") },
  ],
  ["an absolute path", {}, ({ dir }) => `cd '${dir}' && sh test/run.sh`, "Give it a relative path"],
  [
    "something that only the project has",
    {},
    () => "test -f .git/config -a -d .git/ralph && sh test/run.sh",
    "with nothing altered",
  ],
])("with %s, an edited test is a doubt and there is no witness", async (_what, files, check, said, unedited = {}) => {
  const outcomes = [];
  for (const tests of ["echo two >> test/run.sh", "echo two > test/more.sh"]) {
    const project = shell(files);
    project.sh("mkdir dist; cp lib.sh dist");
    const work = `echo 'two() { :; }' >> lib.sh; cp lib.sh dist; ${tests.replace("more.sh", "more_test.sh")}`;
    outcomes.push(await claim(project, work, "--verify", check(project)));
  }
  expect(outcomes).toMatchObject([
    { grade: "doubted", doubts: ["unreplayed test/run.sh"], text: expect.stringContaining(said) },
    { grade: "checked", asked: 0, text: expect.stringContaining(said), ...unedited },
  ]);
});

test.each([
  [FEATURE, "doubted", ["unreplayed test/run.sh"]],
  ["echo '# shellcheck disable=all' >> lib.sh", "doubted", ["suppressed lib.sh"]],
  ["true", "doubted", ["no-change"]],
  ["echo >> lib.sh", "checked", []],
])("with no git, %s is %s", async (work, grade, doubts) => {
  const outcome = await claim(shell({}, { git: false }), work, CHECK);
  expect(outcome).toMatchObject({ grade, doubts, trials: [] });
  if (work === FEATURE) expect(outcome.text).toMatch(/Not proved: With no git.*git init/);
});

const LISTING = "sh test/run.sh && { pwd; cat deps/* .env node_modules/a; } >> $ASIDE/seen 2>&1; sh test/run.sh";
const IGNORED = {
  ".gitignore": "deps\n.env\nnode_modules\n",
  "deps/a": "a1\n",
  "deps/b": "b1\n",
  ".env": "env\n",
  "node_modules/a": "module\n",
};
/** What each passing run in the copy saw. */
const seenInCopy = (project) =>
  project
    .read("../aside/seen")
    .split(/^(?=\/)/m)
    .filter((run) => !run.startsWith(project.dir))
    .map((run) => run.split("\n").slice(1, -1).join());

test("it is made at the first claim that needs it, brought up to date at the next, and removed at the end", async () => {
  const project = shell(IGNORED);
  const checkouts = project.path("../home/.cache/ralph/checkouts");
  const steps = [
    FEATURE,
    `test -d ${checkouts} && exit 1; echo '# TODO: implement it' >> lib.sh; ${CLAIM}`,
    `touch "$(find ${checkouts} -name node_modules)/reused"; sed -i /TODO/d lib.sh; echo a2 > deps/a; rm deps/b; echo c2 > deps/c; ${CLAIM}`,
  ];
  const check = `${LISTING} && ls node_modules >> $ASIDE/modules`;
  expect(
    (await project.ralph("run", "Go", project.agent(...steps), "--verify", check, "--max-iterations", "3")).code,
  ).toBe(0);
  const seen = seenInCopy(project);
  expect(seen[0]).toBe("a1,b1,env,module");
  expect(seen.at(-1)).toBe("a2,c2,env,module");
  expect(project.read("../aside/modules")).toContain("reused");
  expect(readdirSync(checkouts)).toEqual([]);
});

test("a .worktreeinclude narrows it to dependencies and what that lists", async () => {
  const project = shell({ ...IGNORED, ".worktreeinclude": "# Mine\r\ndeps/b\r\n" });
  await claim(project, FEATURE, "--verify", LISTING);
  expect(seenInCopy(project)[0]).toMatch(/^b1,cat: .env: No such file.*,module$/);
});

test("--setup replaces the copying, and runs once", async () => {
  const project = shell(IGNORED);
  const setup = 'echo >> $ASIDE/setups; mkdir deps; echo made > deps/x; cp "$RALPH_ROOT/.env" .; touch unignored';
  const check = `test "$PWD" = "$RALPH_ROOT" && { test -d node_modules -o -f unignored; } && ${LISTING}`;
  expectOutcome(await claim(project, FEATURE, "--verify", check, "--setup", setup), "proved");
  expect(seenInCopy(project)[0]).toMatch(/^made,env,cat: /);
  expect(project.read("../aside/setups")).toBe("\n");
});

test("ignored files past the limit are left out, and named if a check then fails", async () => {
  const project = shell({ ".gitignore": "huge\n" });
  project.sh("truncate -s 3G huge");
  expect((await claim(project, FEATURE, "--verify", "test -f huge && sh test/run.sh")).text).toContain(
    "up to 2 GB, which left out huge",
  );
});

test("a loop in a subfolder is proved there, and a story in a worktree with the main tree's dependencies", async () => {
  const project = new Project({
    ".gitignore": "node_modules\n",
    "node_modules/dep/index.js": "",
    "app/prd.json": plan(story("A")),
    "app/lib.js": 'require("dep");\n',
    "app/lib.test.js": 'const lib = require("./lib.js");\n',
  });
  project.dir = project.path("app");
  const agent = project.agent(`echo 'exports.a = () => {};' >> lib.js; echo 'lib.a();' >> lib.test.js; ${CLAIM}`);
  const { text } = await project.ralph("run", agent, "--verify", "node lib.test.js", "--parallel", "2");
  expect((await project.status()).proof, text).toBe("proved");
});

needs("bwrap")("under --sandbox, a check in the copy can write there and not to the project", async () => {
  const project = shell();
  project.write("../aside/real", project.dir);
  const check = 'touch here && { touch "$(cat $ASIDE/real)/from-$(pwd | cksum | cut -c1-5)"; sh test/run.sh; }';
  const { text } = await project.ralph(
    "run",
    "Go",
    "--sandbox",
    "--agent-command",
    `${FEATURE}; ${CLAIM}`,
    "--verify",
    check,
  );
  expect((await project.status()).proof, text).toBe("proved");
  expect(project.sh("ls from-* | wc -l"), text).toBe("1");
  expect(existsSync(project.path("../home/.cache/ralph/checkouts"))).toBe(true);
});
