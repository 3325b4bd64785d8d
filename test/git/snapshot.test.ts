import { truncateSync } from "node:fs";
import { expect, test } from "vitest";
import { LIMITS } from "../../src/common/limits.ts";
import { snapshotTree } from "../../src/git/snapshot.ts";
import { Repository } from "../support/repo.ts";

const snapshot = (project, withhold) => snapshotTree(project.repo, project.path("../scratch/index"), withhold);

test("a snapshot is the files on the disk, and leaves the user's index as it is", async () => {
  const project = new Repository({ gone: "" });
  project.sh("echo staged > README.md; git add README.md; echo unstaged > README.md; rm gone; touch 'a b'");
  const index = project.sh("cksum .git/index");
  const { tree, head } = await snapshot(project);
  expect(project.namesIn(tree)).toEqual(["README.md", "a b"]);
  expect(project.show(tree, "README.md")).toBe("unstaged");
  expect(head).toBe(project.head);
  expect(project.sh("cksum .git/index")).toBe(index);
});

test("what has changed is counted from the snapshot before", async () => {
  const project = new Repository();
  project.write("a", "");
  expect((await snapshot(project)).changed).toEqual(["a"]);
  project.write("b", "");
  expect((await snapshot(project)).changed).toEqual(["b"]);
  expect((await snapshot(project)).changed).toEqual([]);
});

test("a snapshot names the one before only if its changes are all that differs", async () => {
  const project = new Repository();
  const first = await snapshot(project);
  expect(first.changedFrom).toBeUndefined();
  project.write("a", "");
  expect((await snapshot(project)).changedFrom).toBe(first.tree);
  expect((await snapshot(project, (path) => path === "a")).changedFrom).toBeUndefined();
  project.write(".gitignore", "a");
  expect((await snapshot(project)).changedFrom).toBeUndefined();
});

test("what is left out is listed by its reason", async () => {
  const project = new Repository({ ".gitignore": "build/\n", "tracked.key": "" });
  project.sh("mkdir build; touch build/out new.key huge; git init -q nested");
  truncateSync(project.path("huge"), LIMITS.snapshotFile + 1);
  const { tree, leftOut } = await snapshot(project, (path) => path.endsWith(".key"));
  expect(project.namesIn(tree)).toEqual([".gitignore", "README.md"]);
  expect(leftOut.ignored).toEqual(["build/"]);
  expect(leftOut.withheld).toEqual(["tracked.key", "new.key"]);
  expect(leftOut.unstorable).toEqual(["huge", "nested/"]);
});

test("a file that is ignored from now on leaves the snapshot", async () => {
  const project = new Repository();
  project.write("log", "");
  await snapshot(project);
  project.write(".gitignore", "log\n");
  expect(project.namesIn((await snapshot(project)).tree)).toEqual([".gitignore", "README.md"]);
});

test.each(["assume-unchanged", "skip-worktree"])("an edit that %s hides from git is seen", async (flag) => {
  const project = new Repository();
  project.sh(`git update-index --${flag} README.md; echo hidden > README.md`);
  expect(project.show((await snapshot(project)).tree, "README.md")).toBe("hidden");
});

test("a folder that has become a link is stored as the link", async () => {
  const project = new Repository({ "lib/a": "" });
  project.sh("mv lib real; ln -s real lib");
  expect(project.namesIn((await snapshot(project)).tree)).toEqual(["README.md", "lib", "real/a"]);
});

test.each(["index", "index.lock"])("a damaged %s from a crash does no harm", async (name) => {
  const project = new Repository();
  await snapshot(project);
  project.write(`../scratch/${name}`, "torn");
  project.write("new", "");
  expect(project.namesIn((await snapshot(project)).tree)).toEqual(["README.md", "new"]);
});

test("a tree that git has collected is written again", async () => {
  const project = new Repository();
  project.write("new", "");
  await snapshot(project);
  project.sh("git prune");
  expect(project.namesIn((await snapshot(project)).tree)).toEqual(["README.md", "new"]);
});

test("a snapshot that another process took meanwhile is not missed", async () => {
  const project = new Repository();
  await snapshot(project);
  project.sh("touch new; GIT_INDEX_FILE=$PWD/../scratch/index git add new");
  expect(project.namesIn((await snapshot(project)).tree)).toEqual(["README.md", "new"]);
});
