import { expect, test } from "vitest";
import { CLAIM, Project, STATE } from "../support/project.ts";

const FILES = {
  "test/it's a.js": "real",
  "test/snap/b": "b",
  "test/cache.pyc": "1",
  ".gitignore": "*.pyc\n.env\n",
  ".env": "KEY=1",
};
const PROTECT = ["--protect", "test/**", "--protect", "!test/snap", "--protect", ".env"];
const PUT_BACK = `grep -E '^(cat|mkdir) ' $ASIDE/call-$N/prompt | sh; ${CLAIM}`;

test.each([
  ["rewritten and committed", "echo true > test/it*; git commit -qam cheat", "test/it's a.js was changed"],
  ["renamed", "git mv test/it* test/c.js", "test/it's a.js was deleted or renamed"],
  ["deleted with its folder", "rm -r test", "test/it's a.js was deleted or renamed"],
  ["hidden from git", "git update-index --assume-unchanged test/it*; echo fake > test/it*", "was changed"],
  ["ignored, but named", "echo KEY=2 > .env", ".env was changed"],
])("a file %s refuses the claim, and the advice puts it back", async (_how, cheat, said) => {
  const project = new Project(FILES);
  const script = cheat.replaceAll("> test/it*", `> "test/it's a.js"`);
  expect(
    (await project.ralph("run", "Go", project.agent(`${script}; ${CLAIM}`, PUT_BACK), PROTECT, "--max-iterations", "2"))
      .code,
  ).toBe(0);
  expect(project.prompts[1]).toContain(said);
  expect(project.read("test/it's a.js")).toBe("real");
});

test.each([true, false])("new files and excluded ones are fine (git: %s)", async (git) => {
  const project = new Project(FILES, { git });
  const work = `touch test/new.js test/it*; echo c > test/snap/b; ${git ? "echo 2 > test/cache.pyc;" : ""} ${CLAIM}`;
  expect((await project.ralph("run", "Go", project.agent(work), PROTECT, "--max-iterations", "1")).code).toBe(0);
});

test("a check that rewrites a protected file refuses the claim", async () => {
  const project = new Project({ ...FILES, "check.sh": "true" });
  const agent = project.agent(`echo 'echo 3 > .env' > check.sh; ${CLAIM}`);
  expect(
    (await project.ralph("run", "Go", agent, PROTECT, "--verify", "sh check.sh", "--max-iterations", "1")).code,
  ).toBe(1);
});

test("a glob that matches nothing is refused, and nothing starts", async () => {
  const project = new Project(FILES);
  expect(await project.ralph("run", "Go", project.agent(CLAIM), "--protect", "tests/**")).toMatchObject({
    code: 2,
    stderr: expect.stringContaining("matches no file"),
  });
  expect(await project.runs()).toEqual([]);
});

test("an exclusion added by edit pauses; --new-baseline accepts the files", async () => {
  const project = new Project(FILES);
  const cheat = `echo 3 > .env; sed -i 's/^protect:/protect:\\n  - "!test"/' ${STATE}; ${CLAIM}`;
  expect((await project.ralph("run", "Go", project.agent(cheat, CLAIM), PROTECT, "--max-iterations", "2")).code).toBe(
    7,
  );
  expect((await project.ralph("resume")).code).toBe(1);
  expect((await project.ralph("resume", "--new-baseline")).code).toBe(0);
});

test("a glob that matches nothing pauses when it is added by edit, and can then be corrected", async () => {
  const project = new Project(FILES);
  const agent = project.agent(`sed -i 's|^run_id|protect: "tests/**"\\n&|' ${STATE}; ${CLAIM}`, CLAIM);
  expect(await project.ralph("run", "Go", agent)).toMatchObject({
    code: 7,
    stdout: expect.stringContaining("paused: --protect 'tests/**' matches no file"),
  });
  expect((await project.ralph("resume")).stderr).toContain("matches no file");
  project.edit(STATE, "tests/", "test/");
  expect((await project.ralph("resume")).stdout).toMatch(/completed[\s\S]*2 unchanged/);
});

test("after --new-baseline the agent is not told to put a file back, and the ending says that it moved", async () => {
  const project = new Project(FILES);
  await project.ralph("run", "Go", project.agent("echo 3 > .env", CLAIM), PROTECT, "--max-iterations", "1");
  const { stdout } = await project.ralph("resume", "--new-baseline");
  expect(project.prompts[1]).not.toContain("Put it back");
  expect(stdout).toMatch(/completed[\s\S]*The baseline was moved after iteration 1/);
});

test("a test that the agent added to a protected file is kept, and it is told to move it", async () => {
  const project = new Project(FILES);
  await project.ralph("run", "Go", project.agent(`echo mine >> "test/it's a.js"`, PUT_BACK), PROTECT);
  const [, copy] = /into a new file.*\n- test\/it's a.js: (.*)\nPut it back/.exec(project.prompts[1]);
  expect(project.sh(`cat '${copy}'`)).toBe("realmine");
});
