import { expect, test } from "vitest";
import { CLAIM, Project, until } from "../support/project.ts";

const run = (project, ...steps) =>
  project.ralph("run", "Go", project.agent(...steps), "--max-iterations", `${steps.length}`);
const savedIn = ({ stdout }) => /--source=(\S+)/.exec(stdout)[1];

test("diff and rollback work, and HEAD, the index, the stash, branches and hooks are untouched", async () => {
  const project = new Project({ a: "0\n" });
  project.sh("echo stashed > a; git stash -q; echo staged > staged; git add staged; echo mine > untracked");
  for (const hook of ["reference-transaction", "post-index-change", "post-checkout"])
    project.write(`.git/hooks/${hook}`, "#!/bin/sh\ntouch $ASIDE/hook", 0o755);
  const gitState = () =>
    project.sh("git rev-parse HEAD; git stash list; git branch -a; cksum .git/index; git log --all --oneline");
  const before = gitState();
  await run(
    project,
    "echo 1 > a; mkdir d; echo new > 'd/é n'; printf x > $(printf 'raw\\377')",
    "echo 2 > a; rm untracked; chmod +x a; ln -s a link",
  );
  expect((await project.ralph("diff", "1")).stdout).toMatch(/-0\n\+1\n[\s\S]*d\/é n/);
  expect((await project.ralph("diff")).stdout).toContain("-1\n+2\n");
  await project.ralph("rollback", "1");
  expect(project.read("a")).toBe("1\n");
  expect(project.read("untracked")).toBe("mine\n");
  expect(project.has("link")).toBe(false);
  await project.ralph("rollback", "0");
  expect(project.sh("ls")).toBe("README.md\na\nstaged\nuntracked");
  await project.ralph("rollback", "2");
  expect(project.sh("test -x a && readlink link && cat raw*")).toBe("a\nx");
  expect(gitState()).toEqual(before);
  expect(project.has("../aside/hook")).toBe(false);
});

test("rollback loses neither what was ignored then nor what is ignored now", async () => {
  const project = new Project({
    ".gitignore": ".env*\nbuild/\n",
    ".env": "SECRET",
    "build/out": "built",
    notes: "old",
  });
  project.sh("git rm -q --cached notes");
  await run(project, "echo notes > .gitignore; echo precious > notes; touch .env.later");
  const result = await project.ralph("rollback", "0");
  expect(project.read(".env")).toBe("SECRET");
  expect(project.read("build/out")).toBe("built");
  expect(project.read("notes")).toBe("old");
  expect(project.has(".env.later")).toBe(true);
  const [{ saved }] = await project.events("rolled-back");
  expect(project.sh(`git show ${saved}:notes`)).toBe("precious");
  await project.ralph(/To get the work back: ralph (.*)/.exec(result.stdout)[1].split(" "));
  expect(project.read("notes")).toBe("precious\n");
});

test("a folder that replaced a file is saved first, ignored files and all", async () => {
  const project = new Project({ ".gitignore": "*.log\n", thing: "file", "dir/x": "x" });
  await run(project, "rm -r thing dir; mkdir thing; echo kept > thing/a.log; touch thing/b; echo flat > dir");
  const saved = savedIn(await project.ralph("rollback", "0"));
  expect(project.read("thing")).toBe("file");
  expect(project.read("dir/x")).toBe("x");
  expect(project.sh(`git show ${saved}:thing/a.log ${saved}:dir`)).toBe("kept\nflat");
});

test("files that become ignored leave the checkpoints, and assume-unchanged hides nothing", async () => {
  const project = new Project({ a: "0" });
  project.sh("git update-index --assume-unchanged a");
  await run(project, "mkdir deps; touch deps/x", "echo deps > .gitignore; echo 1 > a");
  const { tree } = (await project.events("checkpoint")).at(-1);
  expect(project.sh(`git ls-tree -r --name-only ${tree}; git show ${tree}:a`)).toBe(".gitignore\nREADME.md\na\n1");
});

test("nested repositories and huge files are skipped, named and left alone", async () => {
  const project = new Project();
  const { stdout } = await run(project, "git init -q nested; touch nested/x; truncate -s 60M huge");
  expect(stdout).toContain("huge or cannot be read: huge, nested/");
  await project.ralph("rollback", "0");
  expect(project.has("huge")).toBe(true);
  expect(project.has("nested/x")).toBe(true);
});

test("works in a repository with no commit, from a subfolder", async () => {
  const project = new Project({ "sub/a": "0" }, { git: false });
  project.sh("git init -q");
  project.dir = project.path("sub");
  await run(project, "echo 1 > a");
  await project.ralph("rollback", "0");
  expect(project.read("a")).toBe("0");
});

test("a failed checkpoint is reported, and is not idleness", async () => {
  const project = new Project();
  const agent = project.agent(
    "echo '* filter=bad' > .gitattributes; git config filter.bad.clean false; git config filter.bad.required true",
    "true",
  );
  const { code, stdout } = await project.ralph("run", "Go", agent, "--stall-limit", "1", "--max-iterations", "3");
  expect(code).toBe(1);
  expect(stdout).toContain("The checkpoint failed");
});

test.each([
  ["commits each time", "git commit -q --allow-empty -m more", [], 1],
  ["does nothing while a check writes files", "true", ["--verify", "date +%N > stamp"], 4],
  ["does nothing, with no checkpoints", "true", ["--no-checkpoints"], 4],
  ["writes, with no checkpoints", "echo $N > n", ["--no-checkpoints"], 1],
])("stall detection, of an agent that %s", async (_what, step, flags, code) => {
  const project = new Project();
  expect(
    (await project.ralph("run", "Go", project.agent(step), flags, "--stall-limit", "2", "--max-iterations", "4")).code,
  ).toBe(code);
});

test("rollback is refused while a loop runs, and for a checkpoint that is not there", async () => {
  const project = new Project();
  project.start("run", "Go", project.agent("sleep 100"));
  await until(() => project.prompts.length);
  expect(await project.ralph("rollback", "0")).toMatchObject({
    code: 2,
    stderr: expect.stringContaining("is running"),
  });
  expect((await project.ralph("rollback", "7")).stderr).toContain("Give a number from 0 to 0");
});

test("checkpoints of old runs are pruned, but never what a rollback saved", async () => {
  const project = new Project();
  await run(project, `touch old; ${CLAIM}`);
  const { id } = await project.status();
  await project.ralph("rollback", "0");
  project.sh(`sed -i 's/"at":"20../"at":"2001/' .git/ralph/runs/${id}/journal.jsonl`);
  const refs = () => project.sh("git for-each-ref refs/ralph");
  // Ten later runs, of which eight are copies.
  await run(project, CLAIM);
  const later = (await project.status()).id;
  const journal = project.read(`.git/ralph/runs/${later}/journal.jsonl`);
  for (let count = 0; count < 8; count++)
    project.write(`.git/ralph/runs/copy${count}/journal.jsonl`, journal.replaceAll(`"${later}"`, `"copy${count}"`));
  await run(project, CLAIM);
  expect(refs()).toContain(`runs/${id}/`);
  await run(project, CLAIM);
  expect(refs()).not.toContain(`runs/${id}/`);
  expect(refs()).toContain("refs/ralph/saved/");
});

test("rollback keeps a file that the checkpoint left out, though it would fit in one now", async () => {
  const project = new Project();
  project.sh("truncate -s 60M data; git init -q nested; echo mine > nested/x");
  await run(project, "echo small > data; rm -rf nested/.git");
  await project.ralph("rollback", "0");
  expect(project.read("data")).toBe("small\n");
  expect(project.read("nested/x")).toBe("mine\n");
});
