import { expect, test } from "vitest";
import { differences, pathsIn, takeFiles, transfer, withFiles } from "../../src/git/trees.ts";
import { LINES } from "../support/plans.ts";
import { Repository } from "../support/repo.ts";

/** Makes one change on top of another, where both began from the same files. */
async function transferred({ change, target, prefer = "target", only }) {
  const project = new Repository({ lines: LINES, binary: "\0one" });
  const request = { from: project.head, to: project.commitAside(change), prefer, only };
  return { project, ...(await transfer(project.repo, project.commitAside(target), request)) };
}

test("differences have each side of a file that has it, and a rename is two", async () => {
  const project = new Repository({ old: "text", script: "true" });
  const found = await differences(project.repo, project.head, project.commit("mv old new; chmod +x script"));
  expect([...found.keys()]).toEqual(["new", "old", "script"]);
  expect(found.get("new").before).toBeUndefined();
  expect(found.get("old")).toEqual({ before: found.get("new").after, after: undefined });
  expect(found.get("script")).toMatchObject({ before: { mode: "100644" }, after: { mode: "100755" } });
});

test("what is asked of a name that moves is asked again", async () => {
  const project = new Repository();
  const first = project.head;
  for (const names of [["a"], ["a", "b"]]) {
    project.commit(`touch ${names.join(" ")}`);
    expect([...(await differences(project.repo, first, "HEAD")).keys()]).toEqual(names);
    expect(await pathsIn(project.repo, "HEAD")).toEqual(["README.md", ...names]);
  }
});

test("files of any name are put in a tree and taken out, with no change to the project", async () => {
  const project = new Repository();
  const file = { mode: "100644", id: project.sh("git rev-parse HEAD:README.md") };
  const files = new Map(Object.entries({ "README.md": undefined, "caf\xe9/a\tb\n": file }));
  expect(await pathsIn(project.repo, await withFiles(project.repo, "HEAD", files))).toEqual(["caf\xe9/a\tb\n"]);
  expect(project.sh("git status --porcelain")).toBe("");
});

test("only the chosen files are taken from another tree", async () => {
  const project = new Repository({ gone: "" });
  const source = project.commitAside("rm gone; touch taken left");
  const tree = await takeFiles(project.repo, "HEAD", source, (path) => path !== "left");
  expect(project.namesIn(tree)).toEqual(["README.md", "taken"]);
});

test("a transfer merges lines that are apart, and keeps the target's mode", async () => {
  const { project, tree, clashes } = await transferred({
    change: "sed -i s/1/first/ lines",
    target: "sed -i s/9/last/ lines; chmod +x lines",
  });
  expect(project.show(tree, "lines")).toMatch(/^first\n.*\nlast$/s);
  expect(project.sh(`git ls-tree ${tree} lines`)).toMatch(/^100755/);
  expect(clashes).toEqual([]);
});

test.each(["change", "target"])("where both changed a line or a binary file, the %s can win", async (prefer) => {
  const { project, tree, clashes } = await transferred({
    change: "sed -i 's/1/first/; s/5/change/' lines; printf '\\0change' > binary",
    target: "sed -i 's/9/last/; s/5/target/' lines; printf '\\0target' > binary",
    prefer,
  });
  expect(project.show(tree, "lines")).toBe(`first\n2\n3\n4\n${prefer}\n6\n7\n8\nlast`);
  expect(project.show(tree, "binary")).toBe(`\0${prefer}`);
  expect(clashes).toEqual(["binary", "lines"]);
});

test("a file that the target has edited is not deleted", async () => {
  const { project, tree, clashes } = await transferred({ change: "rm lines", target: "echo 10 >> lines" });
  expect(project.namesIn(tree)).toContain("lines");
  expect(clashes).toEqual(["lines"]);
});

test("what the target has already is no clash, and what is not chosen is not transferred", async () => {
  const { project, tree, clashes } = await transferred({
    change: "echo same > new; touch left",
    target: "echo same > new",
    only: (path) => path !== "left",
  });
  expect(project.namesIn(tree)).toEqual(["README.md", "binary", "lines", "new"]);
  expect(clashes).toEqual([]);
});
