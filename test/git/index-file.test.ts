import { readFileSync } from "node:fs";
import { expect, test } from "vitest";
import { listIndex } from "../../src/git/index-file.ts";
import { Repository } from "../support/repo.ts";

test("files that git was told not to look at are found, and so is a pointer to a repository", async () => {
  const project = new Repository({ assumed: "", skipped: "", "with\ttab": "" });
  const all = ["README.md", "assumed", "skipped", "with\ttab"];
  expect(await listIndex(project.repo)).toEqual({ all, hidden: [], hasPointers: false });
  project.sh(`git update-index --assume-unchanged assumed; git update-index --skip-worktree skipped
    git update-index --add --cacheinfo 160000,${project.head},zone`);
  expect(await listIndex(project.repo)).toEqual({
    all: [...all, "zone"],
    hidden: ["assumed", "skipped"],
    hasPointers: true,
  });
});

test("an index that has zeros for its hash is read again each time", async () => {
  const project = new Repository();
  for (const name of ["a", "b"]) {
    project.sh(`touch ${name}; git add ${name}`);
    project.write(
      ".git/index",
      Buffer.concat([readFileSync(project.path(".git/index")).subarray(0, -20), Buffer.alloc(20)]),
    );
    expect((await listIndex(project.repo)).all).toContain(name);
  }
});
