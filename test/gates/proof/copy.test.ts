// The copy that checks run in. Nothing that runs there may read or write the project.
import { existsSync, readdirSync } from "node:fs";
import { expect, test } from "vitest";
import { needs } from "../../support/needs.ts";
import { CLAIM, Project, plan, story } from "../../support/project.ts";
import { claim, expectOutcome } from "../../support/proof.ts";
import { expectProvedApart } from "./apart.ts";

/** A project of shell scripts: lib.sh is the code. */
const shell = (more, options) =>
  new Project({ "lib.sh": "one() { :; }\n", "test/run.sh": "set -e\n. ./lib.sh\none\n", ...more }, options);
const FEATURE = "echo 'two() { :; }' >> lib.sh; echo two >> test/run.sh";
const CHECK = ["--verify", "sh test/run.sh"];

test("a check writes nothing to the project, through a link among its ignored files either", async () => {
  const project = shell({ ".gitignore": "deps\n" });
  project.sh('mkdir -p deps/real; ln -s "$PWD/deps/real" deps/link');
  await expectProvedApart(project, FEATURE, "touch deps/link/cache && sh test/run.sh");
});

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
