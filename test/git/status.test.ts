import { expect, test } from "vitest";
import { dirtyPaths, listUncommitted, stagedPaths } from "../../src/git/status.ts";
import { Repository } from "../support/repo.ts";

test("files are listed one by one, but an ignored folder or a repository whole", async () => {
  const project = new Repository({ ".gitignore": "build/\n*.log\n", old: "text" });
  project.sh(`echo more >> README.md; git mv old renamed; git init -q nested
    mkdir build new; touch build/out new/a.log new/b "$(printf 'caf\\351')"`);
  expect(await listUncommitted(project.repo)).toEqual({
    changed: ["README.md", "old", "renamed"],
    untracked: ["caf\xe9", "nested/", "new/b"],
    ignored: ["build/", "new/a.log"],
  });
});

test("neither an ignored file nor a file manager's litter makes a project dirty", async () => {
  const project = new Repository({ ".gitignore": "*.log\n" });
  project.sh("touch a.log .DS_Store new; rm README.md");
  expect(await dirtyPaths(project.repo)).toEqual(["README.md", "new"]);
});

test("what is staged is told from any commit", async () => {
  const project = new Repository();
  project.commit("touch committed");
  project.sh("touch staged; git add staged; echo unstaged > README.md");
  expect(await stagedPaths(project.repo, "HEAD")).toEqual(["staged"]);
  expect(await stagedPaths(project.repo, "HEAD~")).toEqual(["committed", "staged"]);
});
