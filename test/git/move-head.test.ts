import { expect, test } from "vitest";
import { moveHead, planHeadMove } from "../../src/git/move-head.ts";
import { Repository } from "../support/repo.ts";

const nothing = () => false;
const stagedIn = (project) => project.sh("git diff --cached --name-only");

/** A project with a second commit, and the move of a branch back to the first. */
async function movingBack(branch) {
  const project = new Repository();
  const first = project.head;
  project.commit("touch committed");
  return { project, first, move: await planHeadMove(project.repo, branch, first) };
}

test("the branch moves, no file is touched, and what the user staged stays staged", async () => {
  const { project, first, move } = await movingBack("main");
  project.sh("touch ours users; git add ours users");
  await moveHead(project.repo, move, (path) => path === "ours");
  expect(project.sh("git rev-parse main")).toBe(first);
  expect(project.sh("git status --porcelain")).toBe("A  users\n?? committed\n?? ours");
});

test("the whole index can be reset", async () => {
  const { project, move } = await movingBack("main");
  project.sh("touch staged; git add staged");
  await moveHead(project.repo, { ...move, resetsIndex: true }, nothing);
  expect(stagedIn(project)).toBe("");
});

test.each([
  ["another branch", "other"],
  ["no branch", undefined],
])("a move to %s leaves the old one where it was", async (_where, branch) => {
  const { project, first, move } = await movingBack(branch);
  await moveHead(project.repo, move, nothing);
  expect(project.sh("git branch --show-current")).toBe(branch ?? "");
  expect(project.head).toBe(first);
  expect(project.sh("git rev-parse main")).toBe(move.was.head);
});

test.each([
  ["the index", "git rm -q --cached committed"],
  ["the index and the branch", "git reset -q HEAD~"],
])("a move is repeated after a crash that had changed %s", async (_what, leftByCrash) => {
  const { project, first, move } = await movingBack("main");
  project.sh(leftByCrash);
  await moveHead(project.repo, move, nothing);
  expect(project.head).toBe(first);
  expect(stagedIn(project)).toBe("");
});

test("a commit that was made since the plan stays", async () => {
  const { project, move } = await movingBack("main");
  const later = project.commit("touch later");
  await moveHead(project.repo, move, nothing);
  expect(project.head).toBe(later);
  expect(stagedIn(project)).toBe("");
});

test.each([
  ["ours is given up", true],
  ["the user's goes on", false],
])("an unfinished merge that is %s", async (_what, isOurs) => {
  const project = new Repository();
  project.sh(`git merge -q --no-ff --no-commit ${project.commitAside("touch merged")}`);
  await moveHead(project.repo, await planHeadMove(project.repo, "main", project.head), () => isOurs);
  expect(project.has(".git/MERGE_HEAD")).toBe(!isOurs);
});
