import { expect, test } from "vitest";
import { needs } from "../../support/needs.ts";
import { CLAIM, Project, plan, story } from "../../support/project.ts";

needs("bwrap")("the agent, the checks and commit hooks write only to the project and a temporary folder", async () => {
  const project = new Project({ "prd.json": plan(story("A")), ".husky/pre-commit": "" });
  project.write(".git/hooks/pre-commit", "#!/bin/sh\ntouch $ASIDE/hook .git/hook-ran; true", 0o755);
  const places = "$ASIDE/x $HOME/x .git/hooks/post-commit .git/config .git/ralph/x .claude/ralph.yaml";
  const agent = `for p in ${places} $TMPDIR/x inside; do echo '#' >> $p && basename $p >> wrote; done; mv .git moved; echo .. > .git/commondir; ${CLAIM}`;
  const { code } = await project.ralph(
    "run",
    "--sandbox",
    "--agent-command",
    agent,
    "--verify",
    "touch $ASIDE/check; true",
  );
  expect(code).toBe(0);
  expect(project.read("wrote")).toBe("x\ninside\n");
  expect(project.sh("ls $ASIDE")).toBe("");
  expect(project.has(".git/hook-ran")).toBe(true);
  expect(project.has("moved")).toBe(false);
  expect(project.has(".git/commondir")).toBe(false);
  expect(project.sh("git log -1 --format=%s")).toBe("feat: A - Title of A");
});

needs("bwrap")("hooks kept in the project are read-only too", async () => {
  const project = new Project({ ".husky/pre-commit": "true", ".husky/_/h": "" });
  project.sh("git config core.hooksPath .husky/_");
  await project.ralph("run", "Go", "--sandbox", "--agent-command", `echo changed > .husky/pre-commit; ${CLAIM}`);
  expect(project.read(".husky/pre-commit")).toBe("true");
});

needs("bwrap")("a parallel story can commit, and cannot write to the main tree", async () => {
  const project = new Project({ "prd.json": plan(story("A"), story("B")) });
  const agent = `touch "$RALPH_ROOT/stray"; touch slot-$RALPH_SLOT; git add slot* && git commit -qm wip && ${CLAIM}`;
  expect((await project.ralph("run", "--sandbox", "--parallel", "2", "--yolo", "--agent-command", agent)).code).toBe(0);
  expect(project.sh("ls")).toBe("README.md\nprd.json\nprogress.txt\nslot-1\nslot-2");
});

test("a sandbox that cannot start is refused, and nothing runs", async () => {
  const project = new Project();
  project.write("../bin/bwrap", "#!/bin/sh\necho 'No permissions to create a namespace' >&2; exit 1", 0o755);
  expect(await project.ralph("run", "Go", "--sandbox", project.agent(CLAIM))).toMatchObject({
    code: 2,
    stderr: expect.stringMatching(/No permissions.*--wrap/),
  });
  expect(project.prompts).toEqual([]);
});

test("--wrap goes before the agent, the checks and the commit, whose text stays whole", async () => {
  const project = new Project({ "prd.json": plan(story("A")) });
  project.write(".git/hooks/pre-commit", '#!/bin/sh\ntest "$INSIDE" = "a b"', 0o755);
  const inside = `true && test "$INSIDE" = 'a b'`;
  expect(
    (
      await project.ralph(
        "run",
        "--wrap",
        "env INSIDE='a b'",
        "--agent-command",
        `${inside} && ${CLAIM}`,
        "--verify",
        inside,
      )
    ).code,
  ).toBe(0);
});
