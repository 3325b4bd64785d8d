import { expect, test } from "vitest";
import { applyChange } from "../../src/git/apply.ts";
import { planRestoration } from "../../src/git/restore.ts";
import { Repository } from "../support/repo.ts";

/** Plans the way back to the last commit. */
function plan({ repo, head, scratch }, more) {
  return planRestoration(repo, { tree: head, leftOut: [], only: () => true, withhold: () => false, scratch, ...more });
}

function apply({ repo, scratch }, { from, to }, fileModes = {}) {
  return applyChange(repo, { from, to, fileModes: new Map(Object.entries(fileModes)), scratch });
}

const statusOf = (project) => project.sh("git status --porcelain");

/** A project where a file has been edited, one deleted and one added. */
function changed() {
  const project = new Repository({ edited: "old\n", deleted: "old\n" });
  project.sh("echo new > edited; rm deleted; mkdir folder; echo new > folder/added");
  return project;
}

test("planning changes no file, and applying restores them all", async () => {
  const project = changed();
  const before = statusOf(project);
  const restoration = await plan(project);
  expect(restoration).toMatchObject({ writes: ["deleted", "edited"], deletes: ["folder/added"], overwritten: [] });
  expect(statusOf(project)).toBe(before);
  expect(await apply(project, restoration)).toEqual([]);
  expect(statusOf(project)).toBe("");
  expect(project.has("folder")).toBe(false);
});

test("files that are not chosen, or that the tree left out, stay", async () => {
  const restoration = await plan(changed(), { only: (path) => path !== "edited", leftOut: ["folder/"] });
  expect(restoration).toMatchObject({ writes: ["deleted"], deletes: [] });
});

test("a newer file that the restored rules ignore is not deleted", async () => {
  const project = new Repository({ ".gitignore": ".env\n" });
  project.sh("rm .gitignore; touch .env other");
  expect(await plan(project)).toMatchObject({ writes: [".gitignore"], deletes: ["other"] });
});

test("an ignored file that stands in the way is saved before it is overwritten", async () => {
  const project = new Repository({ ".gitignore": "*.log\n", out: "a file\n" });
  project.sh("rm out; mkdir out; echo mine > out/a.log");
  const restoration = await plan(project);
  expect(restoration.overwritten).toEqual(["out/a.log"]);
  expect(project.show(restoration.from, "out/a.log")).toBe("mine");
  await apply(project, restoration);
  expect(project.read("out")).toBe("a file\n");
});

test("a file is not written over a nested repository", async () => {
  const project = new Repository({ lib: "a file\n" });
  project.sh("rm lib; git init -q lib");
  expect(await plan(project)).toMatchObject({ writes: [], blocked: ["lib"] });
});

test("nothing is written through a link that has taken a folder's place", async () => {
  const project = new Repository({ "lib/a": "ours\n" });
  project.sh("rm -r lib; echo theirs > $ASIDE/a; ln -s $ASIDE lib");
  await apply(project, await plan(project));
  expect(statusOf(project)).toBe("");
  expect(project.read("../aside/a")).toBe("theirs\n");
});

test.each([
  [
    "with its scratch files half made",
    "mkdir -p ../scratch/files; touch ../scratch/index.lock ../scratch/files/edited",
  ],
  ["with the old files taken out", "rm -r edited folder"],
  ["with one new file put in", "rm -r edited folder; echo old > deleted"],
  ["with all done", "rm -r folder; echo old > deleted; echo old > edited"],
])("a change is repeated after a crash %s", async (_when, leftByCrash) => {
  const project = changed();
  const restoration = await plan(project);
  project.sh(leftByCrash);
  expect(await apply(project, restoration)).toEqual([]);
  expect(statusOf(project)).toBe("");
});

test.each(["edited", "deleted", "folder/added"])("an edit of %s since the plan stays, and is named", async (path) => {
  const project = changed();
  const restoration = await plan(project);
  project.write(path, "mine\n");
  expect(await apply(project, restoration)).toEqual([path]);
  expect(project.read(path)).toBe("mine\n");
  expect(statusOf(project).split("\n")).toHaveLength(1);
});

test("a filter that fails leaves every file as it was", async () => {
  const project = changed();
  const restoration = await plan(project);
  project.write(".git/info/attributes", "edited filter=broken\n");
  project.write(
    ".git/config",
    `${project.read(".git/config")}[filter "broken"]\nclean = cat\nsmudge = false\nrequired\n`,
  );
  const before = statusOf(project);
  await expect(apply(project, restoration)).rejects.toThrow("checkout-index failed");
  expect(statusOf(project)).toBe(before);
});

test("a file gets the permissions and line ends that were noted, or else keeps its permissions", async () => {
  const project = changed();
  project.sh("chmod 640 edited");
  await apply(project, await plan(project), { deleted: [0o600, "old\r\n".length] });
  expect(project.sh("stat -c %a deleted")).toBe("600");
  expect(project.read("deleted")).toBe("old\r\n");
  expect(project.sh("stat -c %a edited")).toBe("640");
});
