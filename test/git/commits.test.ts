import { expect, test } from "vitest";
import { commitRemoval, commitsIn, localCommits, planRemoval } from "../../src/git/commits.ts";
import { withRemote } from "../support/plans.ts";
import { Repository } from "../support/repo.ts";

/** The removal of the commits with some subject, from all that came after the first. */
async function removalOf({ repo, head }, subject) {
  const commits = await commitsIn(repo, head);
  const removed = commits.filter((commit) => commit.subject === subject);
  return planRemoval(repo, commits.at(-1).id, head, removed);
}

test("commits come newest first, and keep their identity through a rebase", async () => {
  const project = new Repository();
  const first = project.head;
  const other = project.commitAside("touch other");
  const id = project.commit("touch a", "Add a");
  const [before, root] = await commitsIn(project.repo, "HEAD");
  expect(before).toMatchObject({ id, parents: [first], subject: "Add a" });
  expect(root.parents).toEqual([]);
  project.sh(`git rebase -q ${other}`);
  const [after] = await commitsIn(project.repo, "HEAD");
  expect(after).toMatchObject({ parents: [other], identity: before.identity });
  expect(after.identity).not.toBe(root.identity);
});

test("a commit that was pulled is not local, and one that was pushed from here is", async () => {
  const project = new Repository();
  const first = project.head;
  project.sh(`${withRemote(project)("theirs")}; git pull -q origin main`);
  project.commit("touch pushed", "Pushed");
  project.sh("git push -q origin main");
  project.commit("touch unpushed", "Unpushed");
  const local = await localCommits(project.repo, `${first}..HEAD`);
  expect(local.map(({ subject }) => subject)).toEqual(["Unpushed", "Pushed"]);
});

test("commits at the tip are dropped, with no new commit", async () => {
  const project = new Repository();
  const kept = project.commit("touch mine", "User");
  project.commit("touch a", "Agent");
  project.commit("touch b", "Agent");
  const removal = await removalOf(project, "Agent");
  expect(removal).toMatchObject({ floor: kept, clashes: [] });
  expect(await commitRemoval(project.repo, removal, "Undo")).toBe(kept);
});

test("a commit under another's is undone by a commit on top, and the branch is not moved yet", async () => {
  const project = new Repository();
  project.commit("touch a", "Agent");
  const kept = project.commit("touch mine", "User");
  const tip = project.commit("touch b", "Agent");
  const undone = await commitRemoval(project.repo, await removalOf(project, "Agent"), "Undo");
  expect(project.sh(`git log -1 --format='%P %s' ${undone}`)).toBe(`${kept} Undo`);
  expect(project.namesIn(undone)).toEqual(["README.md", "mine"]);
  expect(project.head).toBe(tip);
});

test("a commit that is pushed is not rewritten", async () => {
  const project = new Repository();
  const pushed = project.commit("touch a", "Agent");
  withRemote(project);
  project.commit("touch b", "Agent");
  const { floor, tree } = await removalOf(project, "Agent");
  expect(floor).toBe(pushed);
  expect(project.namesIn(tree)).toEqual(["README.md"]);
});

test("a merge stays, with the work that it brought in", async () => {
  const project = new Repository();
  const theirs = project.commitAside("touch theirs");
  project.commit("touch a", "Agent");
  project.sh(`git merge -q -m Agent ${theirs}`);
  const { floor, tree } = await removalOf(project, "Agent");
  expect(floor).toBe(project.head);
  expect(project.namesIn(tree)).toEqual(["README.md", "theirs"]);
});

test("a line that a commit which stays has changed again is kept, and its file named", async () => {
  const project = new Repository();
  project.commit("echo agent > README.md", "Agent");
  project.commit("echo user > README.md", "User");
  const { tree, clashes } = await removalOf(project, "Agent");
  expect(project.show(tree, "README.md")).toBe("user");
  expect(clashes).toEqual(["README.md"]);
});
