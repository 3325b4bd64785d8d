// A rollback undoes what the run changed, all of it or none, and nothing else.
import { expect, test } from "vitest";
import { needs } from "../support/needs.ts";
import { feat, LINES, PAUSE, planned, runPlan, subjects, WORK } from "../support/plans.ts";
import { CLAIM, onCleanUp, Project, RALPH } from "../support/project.ts";

const run = (project, step, ...flags) => project.ralph("run", "Go", project.agent(`${step}; ${CLAIM}`), flags);
/** Root may read and write anything, unless it gives that up. */
const unprivileged = (project, ...args) =>
  project.spawn("bwrap", ["--dev-bind", "/", "/", "--cap-drop", "ALL", process.execPath, RALPH, ...args.flat()]).done;

test("it lists what it undoes, --dry-run only lists, and later work stays or is named and saved", async () => {
  const project = new Project({ a: "0\n", b: "0\n" });
  await run(project, "echo 1 > a; echo 1 > b; touch made");
  project.sh("git commit -qam Run; git switch -qc later; echo mine > b; echo mine >> README.md; touch new");
  const listing =
    /files to the start.*\n {2}restore a\n {2}restore b \(changed again since the run.*\n {2}delete {2}made\n/;
  expect((await project.ralph("rollback", "0", "--dry-run")).stdout).toMatch(listing);
  expect(project.sh("cat a; git for-each-ref refs/ralph/saved")).toBe("1");
  const { stdout } = await project.ralph("rollback", "0");
  expect(stdout).toMatch(listing);
  expect(project.sh("cat a b README.md; ls")).toBe("0\n0\nHello\nmine\nREADME.md\na\nb\nnew");
  expect(project.sh(`git show ${/--source=(\S+)/.exec(stdout)[1]}:b`)).toBe("mine");
  // A rollback to the last iteration would not bring that back.
  project.sh(/files back: (.*)/.exec((await project.ralph("status")).stdout)?.[1] ?? "true");
  expect(project.sh("cat a b")).toBe("1\nmine");
});

test("the command that brings a task's work back is a rollback, which status knows of", async () => {
  const project = new Project({ a: "0\n", gone: "0\n" });
  await run(project, "echo 1 > a; rm gone");
  const { stdout } = await project.ralph("rollback", "0");
  project.sh("echo mine >> README.md");
  await project.ralph(/work back: ralph (.*)/.exec(stdout)[1].split(" "));
  expect(project.sh("cat a README.md; ls")).toBe("1\nHello\nmine\nREADME.md\na");
  expect((await project.ralph("status")).stdout).toContain("the files are as iteration 1 left them");
});

test.each([[[]], [["--worktree"]]])("the one for a plan's files touches no other file %j", async (flags) => {
  const project = planned("A");
  await runPlan(project, [`pwd > $ASIDE/where; ${WORK}`], ...flags);
  const { stdout } = await project.ralph("rollback", "0");
  const inCheckout = (line) => project.sh(`cd "$(cat $ASIDE/where)"; ${line}`);
  inCheckout("echo mine >> README.md");
  project.sh(/files back: (.*)/.exec(stdout)[1]);
  expect(inCheckout("ls A; cat README.md")).toBe("A\nHello\nmine");
});

test("of a loop in pkg/a, it leaves the rest of the repository, and says so", async () => {
  const project = new Project({ "pkg/a/x": "0", "pkg/b/x": "0" });
  project.dir = project.path("pkg/a");
  await run(project, "echo 1 > x; echo another > ../b/x");
  expect((await project.ralph("rollback", "0")).stdout).toContain("outside the loop's folder: pkg/b/x");
  expect(project.sh("cat x ../b/x")).toBe("0another");
});

test("what the user changed while the run was stopped stays, even in the same file", async () => {
  const project = new Project({ shared: LINES });
  await project.ralph(
    "run",
    "Go",
    project.agent(`sed -i 1s/.*/agent/ shared; ${PAUSE}`, `sed -i 5s/.*/agent/ shared; ${CLAIM}`),
  );
  project.sh("sed -i 9s/.*/user/ shared; touch notes");
  await project.ralph("resume");
  await project.ralph("rollback", "0");
  expect(project.read("shared")).toEqual(LINES.replace("9", "user"));
  expect(project.has("notes")).toBe(true);
});

test("of a run whose worktree is gone, it is refused", async () => {
  const project = new Project();
  project.sh("git worktree add -q .claude/worktrees/side");
  const top = project.dir;
  project.dir = project.path(".claude/worktrees/side");
  await run(project, "touch made");
  project.dir = top;
  project.sh("git worktree remove --force .claude/worktrees/side; touch made mine");
  expect(await project.ralph("rollback", "0")).toMatchObject({
    code: 2,
    stderr: expect.stringContaining("which is gone"),
  });
  expect(project.has("made")).toBe(true);
  expect(project.has("mine")).toBe(true);
});

needs("bwrap").each([
  ["a folder that cannot be written", "chmod 555 z"],
  [
    "a filter that fails",
    "git config filter.bad.smudge false; git config filter.bad.clean cat; git config filter.bad.required true",
  ],
  ["a repository in a file's place", "rm z/x; git init -q z/x"],
])("with %s, it changes nothing", async (_what, spoil) => {
  const project = new Project({ a: "0", "z/x": "0", ".gitattributes": "z/* filter=bad\n" });
  await run(project, "echo 1 > a; echo 1 > z/x; touch made");
  project.sh(spoil);
  const { code, stderr } = await unprivileged(project, "rollback", "0");
  project.sh("chmod 755 z");
  expect(code).toBe(2);
  expect(stderr).toContain("Nothing was changed");
  expect(project.read("a")).toBe("1\n");
  expect(project.has("made")).toBe(true);
});

test.each(["true", "input"])(
  "line ends and modes are as they were, with core.autocrlf=%s, and --protect agrees",
  async (autocrlf) => {
    const files = {
      "test/unix": "a\nb\n",
      "test/windows": "a\r\nb\r\n",
      "test/private": "key\n",
      "test/tool": "run\n",
    };
    const project = new Project(files, { git: false });
    project.sh(
      `chmod 600 test/private; chmod 700 test/tool; git init -q; git config core.autocrlf ${autocrlf}; git add -A; git commit -qm first`,
    );
    const state = () => project.sh("stat -c '%n %a' test/*; cksum test/*");
    const before = state();
    await project.ralph("run", "Go", project.agent("rm -r test", CLAIM), "--protect", "test", "--max-iterations", "1");
    await project.ralph("rollback", "0");
    expect(state()).toEqual(before);
    expect((await project.ralph("resume")).code).toBe(0);
  },
);

(process.getuid() === 0 ? needs("mount.exfat-fuse") : test.skip).each([
  "mv Src tmp; mv tmp src",
  "git mv Src tmp; git mv tmp src; touch .gitignore",
])("on a disk that ignores case, files are restored after: %s", async (rename) => {
  const project = new Project({}, { git: false });
  project.env.PATH += ":/usr/sbin:/sbin";
  const device = project.sh("truncate -s 16M ../image; mkfs.exfat ../image >/dev/null; losetup -f --show ../image");
  onCleanUp(() => project.sh(`cd /; umount -l ${project.base}/disk; losetup -d ${device}`));
  project.sh(`mkdir ../disk; mount.exfat-fuse ${device} ../disk`);
  project.dir = project.path("../disk");
  project.sh("mkdir Src; echo 0 > Src/a; echo 0 > Src/b; git init -q; git add -A; git commit -qm first");
  await run(project, `${rename}; echo changed > src/a`);
  await project.ralph("rollback", "0");
  expect(project.sh("cat Src/a Src/b")).toBe("0\n0");
});

test.each(["1", "2"])("of a plan, it undoes the commits too, and resume agrees (--parallel %s)", async (lanes) => {
  const project = planned("ABC");
  const step = `echo $N > $STORY; test $STORY != C -o -f $ASIDE/again || exit 0; ${CLAIM}`;
  await runPlan(project, [step], "--parallel", lanes, "--max-iterations", "3", "--protect", "*");
  const { stdout } = await project.ralph("rollback", "0");
  expect(subjects(project), stdout).toEqual([]);
  expect(project.sh("git status --porcelain; ls"), stdout).toBe("README.md\nprd.json");
  expect(subjects(project, `main..${/kept on the branch (.*)/.exec(stdout)[1]}`).sort()).toEqual([
    feat("A"),
    feat("B"),
  ]);
  project.write("../aside/again", "");
  const resumed = await project.ralph("resume", "--max-iterations", "9");
  expect(resumed.code, resumed.text).toBe(0);
  expect(subjects(project).sort(), resumed.text).toEqual([..."ABC"].map(feat));
});

test("of a completed plan, back to a story, it keeps that story and the user's later commit", async () => {
  const project = planned("AB", { ".gitignore": "prd.json\n" });
  await runPlan(project, [WORK]);
  project.sh("touch mine; git add mine; git commit -qm Mine");
  expect((await project.ralph("rollback", "1")).stdout).toMatch(/undo {4}\w+ feat: B.*\nOpen again: B/);
  expect(project.sh("git status --porcelain; git ls-files A B mine")).toBe("A\nmine");
  expect((await project.ralph("resume")).code).toBe(0);
  expect(project.has("B")).toBe(true);
  expect(project.prompts.length).toBe(3);
});

test("checkpoints go on when a tracked folder becomes a link", async () => {
  const project = new Project({ "dir/a": "0", "other/a": "1" });
  expect((await run(project, "rm -r dir; ln -s other dir")).stdout).not.toContain("failed");
  await project.ralph("rollback", "0");
  expect(project.sh("test ! -L dir && cat dir/a other/a")).toBe("01");
});

needs("bwrap")("and when an untracked file cannot be read", async () => {
  const project = new Project();
  const { stdout } = await unprivileged(
    project,
    "run",
    "Go",
    project.agent(`touch made closed; chmod 0 closed; ${CLAIM}`),
  );
  expect(stdout).toMatch(/cannot be read: closed[\s\S]*1 file changed/);
});

test("files of the user's in a folder that must give way are listed and saved", async () => {
  const project = new Project({ a: "0\n", ".gitignore": "*.log\n" });
  await run(project, "rm a; mkdir a; touch a/made");
  project.sh("echo mine | tee a/mine > a/mine.log");
  const { stdout } = await project.ralph("rollback", "0");
  expect(stdout).toContain("delete  a/mine (changed again since the run; saved)");
  expect(stdout).toContain("delete  a/mine.log (changed again since the run; saved)");
  project.sh(/files back: (.*)/.exec(stdout)[1]);
  expect(project.sh("cat a/mine a/mine.log")).toBe("mine\nmine");
});

test("the size of another version of a file does not decide its line ends", async () => {
  const project = planned("AB");
  // One line, so the flag that turns to true takes off as much as a carriage return adds.
  project.sh("{ tr -d '\\n' < prd.json; echo; } > short; mv short prd.json; git commit -qam Short");
  await runPlan(project, [WORK]);
  await project.ralph("rollback", "1");
  expect(project.sh("git status --porcelain")).toBe("");
});
