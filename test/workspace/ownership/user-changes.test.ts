// What changes while a run is stopped is the user's, and so is what comes from a remote.
import { setTimeout as sleep } from "node:timers/promises";
import { expect, test } from "vitest";
import { BLOCKED, feat, LINES, PAUSE, planned, runPlan, subjects, WORK, withRemote } from "../../support/plans.ts";
import { CLAIM, DONE, Project, until } from "../../support/project.ts";
import { Session } from "../../support/session.ts";

const HALF = "touch half; sed -i 1s/.*/agent/ shared";
const COMMIT = "echo mine > mine; git add mine; git commit -qm Mine";
const EDITS = "chore: keep the edits made while the plan was stopped";
const lines = (project) => project.read("shared").trim().replaceAll("\n", " ");

test.each([
  [
    "pulls, commits, and stages a new file",
    "",
    (push) => `${push("pulled")}; git pull -q --ff-only origin main; ${COMMIT}; echo mine > staged; git add staged`,
    ["Add pulled", "Mine", EDITS],
    "mine\npulled\nstaged",
  ],
  [
    "commits over the agent's commit",
    "git add -A; git commit -qm wip",
    () => COMMIT,
    ["wip", "Mine", "revert: set A aside"],
    "mine",
  ],
  [
    "pulls and rebases the agent's commit",
    "git add -A; git commit -qm wip",
    (push) => `${push("mine")}; git pull -q --rebase origin main`,
    ["Add mine"],
    "mine",
  ],
])(
  "in mid-story the user %s; the story is blocked, and only its own work goes",
  async (_what, commit, act, left, files) => {
    const project = planned("AB", { shared: LINES });
    const push = withRemote(project);
    await runPlan(project, [`${HALF}; ${commit || ":"}; ${PAUSE}`, BLOCKED, WORK]);
    project.sh(act(push));
    const { code, text } = await project.ralph("resume");
    expect(code, text).toBe(3);
    expect(subjects(project), text).toEqual([...left, feat("B")]);
    expect(project.sh("git ls-files mine pulled staged half; git status --porcelain")).toBe(files);
    expect(lines(project)).toBe("1 2 3 4 5 6 7 8 9");
  },
);

test.each([
  ["passes", CLAIM, [EDITS, feat("A")], "agent 2 3 4 5 6 7 8 user"],
  ["is blocked", BLOCKED, [EDITS], "1 2 3 4 5 6 7 8 user"],
])(
  "edits become a commit of their own, new files stay out and are named, and the story %s",
  async (_how, end, log, shared) => {
    const project = planned("A", { shared: LINES });
    await runPlan(project, [`${HALF}; ${PAUSE}`, `git add -A; ${end}`]);
    project.sh("sed -i 9s/.*/user/ shared; echo idea > notes");
    const { stdout } = await project.ralph("resume");
    expect(subjects(project)).toEqual(log);
    expect(lines(project)).toEqual(shared);
    expect(project.read("notes")).toBe("idea\n");
    expect(
      project.sh(`git log -p --format= --grep='${EDITS}' | grep '^[-+][^-+]'; git log --all --oneline -- notes`),
    ).toBe("-9\n+user");
    expect(stdout).toMatch(/Ralph \w+ (completed|blocked)[\s\S]*Kept out of commits.*: notes/);
  },
);

test("after kill -9, what is written later is the user's", async () => {
  const project = planned("A", { shared: LINES });
  const runner = project.start("run", "--yolo", project.agent(`${HALF}; touch $ASIDE/begun; sleep 100`, BLOCKED));
  await until(() => project.has("../aside/begun"));
  runner.kill("SIGKILL");
  await sleep(2200);
  project.sh("echo mine >> README.md; git commit -qm Mine README.md; echo idea > notes");
  expect((await project.ralph("resume")).code).toBe(3);
  expect(subjects(project)).toEqual(["Mine"]);
  expect(project.has("notes")).toBe(true);
  expect(project.has("half")).toBe(false);
  expect(lines(project)[0]).toBe("1");
});

test("in a session too, after Esc", async () => {
  const project = planned("A", { shared: LINES });
  const session = new Session(project);
  await session.command("ralph-loop", "--prd prd.json");
  project.sh(HALF);
  await sleep(50);
  session.log({
    type: "user",
    timestamp: new Date().toISOString(),
    message: { content: "[Request interrupted by user]" },
  });
  await sleep(50);
  project.sh("echo mine >> README.md");
  await session.hook("UserPromptSubmit", { prompt_id: "turn-2", prompt: "/ralph-resume" });
  await session.command("ralph-resume");
  await session.stop("<promise>BLOCKED</promise>");
  expect(subjects(project)).toEqual([EDITS]);
  expect(project.read("README.md")).toBe("Hello\nmine\n");
  expect(project.has("half")).toBe(false);
});

test("edits on another branch refuse a resume, which changes nothing; once they are committed it goes on", async () => {
  const project = planned("A");
  await runPlan(project, [`touch half; ${PAUSE}`, BLOCKED]);
  project.sh("git switch -qc mine main; echo mine >> README.md");
  expect(await project.ralph("resume")).toMatchObject({
    code: 2,
    stderr: expect.stringMatching(/uncommitted changes on mine.*README.md/),
  });
  expect(project.sh("git status --porcelain -b")).toBe("## mine\n M README.md\n?? half");
  project.sh("git commit -qam Mine");
  expect((await project.ralph("resume")).code).toBe(3);
  expect(subjects(project, "main..mine")).toEqual(["Mine"]);
  expect(project.has("half")).toBe(false);
});

test("a commit that the agent pulls, in any of three ways, is not set aside with its story", async () => {
  const project = planned("ABC");
  const push = withRemote(project);
  const pulling = (how, commit) =>
    `touch half-$STORY; ${commit}; ${push(how)}; git pull -q --${how} origin main; ${BLOCKED}`;
  const commit = "git add -A; git commit -qm wip";
  const { text } = await runPlan(project, [
    pulling("ff-only", ":"),
    pulling("rebase", commit),
    pulling("no-rebase", commit),
  ]);
  expect(project.sh("git ls-files ff-only rebase no-rebase 'half-*'"), text).toBe("ff-only\nno-rebase\nrebase");
  expect(project.sh("ls | grep -E 'ff-only|rebase|half'"), text).toBe("ff-only\nno-rebase\nrebase");
});

test("setting aside lists what it takes out, and its command brings a file back", async () => {
  const project = planned("A");
  const { stdout } = await runPlan(project, [
    `touch one; git add one; git commit -qm Begin; echo mine > two; ${BLOCKED}`,
  ]);
  const [, command] =
    /Ralph \w+ blocked[\s\S]*changes to one, two, and the commits \w{7} Begin\..*type: (.*) FILE/.exec(stdout);
  expect(project.sh(`${command} two; cat two`)).toBe("mine");
});

test.each(["1", "2"])(
  "a blocked story that is resumed gets its work back, on top of later stories (--parallel %s)",
  async (lanes) => {
    const project = planned("AB", { shared: LINES });
    await runPlan(project, [`${HALF}; ${BLOCKED}`, `sed -i 9s/.*/B/ shared; ${CLAIM}`, `test -f half && ${CLAIM}`]);
    expect((await project.ralph("resume", "--parallel", lanes)).code).toBe(0);
    expect(project.prompts[2]).toContain(
      "set aside before (the agent gave up: no key). Its work is in the files again.",
    );
    expect(lines(project)).toBe("agent 2 3 4 5 6 7 8 B");
    expect(project.sh("git show --format= --name-only HEAD")).toBe("half\nprd.json\nprogress.txt\nshared");
  },
);

test.each([
  ["a task", true, "Go"],
  ["a task with no git", false, "Go"],
  ["a story", true, "--prd=prd.json"],
])("the user's changes raise no doubt in %s, and the agent's still do", async (_what, git, what) => {
  const tests = { "test/a_test.sh": "false\n", "test/b_test.sh": "true\n", "lib.sh": "" };
  const project = git ? planned("A", tests) : new Project(tests, { git });
  const agent = project.agent(`echo '# TODO: implement' > stub.sh; ${PAUSE}`, CLAIM);
  await project.ralph("run", what, agent, "--verify", "sh test/a_test.sh");
  await sleep(20);
  project.sh("echo true > test/a_test.sh; echo '# shellcheck disable=all' | tee lib.sh > new.sh");
  await project.ralph("resume");
  expect(await project.status()).toMatchObject({ status: "completed", doubts: [{ kind: "stub", file: "stub.sh" }] });
});

test("in a session that is paused, a fix by the user is no doubt", async () => {
  const project = new Project();
  const session = new Session(project);
  await session.command("ralph-loop", 'Go --verify "test -f fixed"');
  await project.ralph("pause");
  await session.stop("Looking");
  project.write("fixed", "");
  await session.command("ralph-resume");
  expect((await session.stop(DONE)).shown).not.toContain("doubt");
});

test("a version that is only staged is saved before a commit takes its place", async () => {
  const project = planned("A", { edited: "0\n", reverted: "0\n" });
  await runPlan(project, [PAUSE, WORK]);
  project.sh("echo staged | tee edited > reverted; git add edited reverted; echo later > edited; echo 0 > reverted");
  const { text } = await project.ralph("resume");
  expect(text).toContain("staged versions of edited, reverted");
  project.sh(/get one back: (.*)/.exec(text)[1].replace("FILE", "edited reverted"));
  expect(project.sh("cat edited reverted")).toBe("staged\nstaged");
});
