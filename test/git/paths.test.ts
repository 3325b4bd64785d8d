import { writeFileSync } from "node:fs";
import { expect, test } from "vitest";
import * as paths from "../../src/git/paths.ts";
import { Project } from "../support/project.ts";

test.each(["plain.txt", "ünï/修复 😀.md"])("%s goes to bytes and back", (text) => {
  const path = paths.toGitPath(text);
  expect(Buffer.from(path, "latin1")).toEqual(Buffer.from(text));
  expect(paths.toText(path)).toBe(text);
});

test("a name that is not UTF-8 is found on the disk, and can be shown", () => {
  const repo = { top: new Project({}, { git: false }).dir };
  writeFileSync(paths.onDisk(repo, "caf\xe9"), "four");
  expect(paths.filesUnder(repo, ".")).toContain("./caf\xe9");
  expect(paths.statOf(repo, "caf\xe9").size).toBe(4);
  expect(paths.toText("caf\xe9")).toBe("caf\ufffd");
});

test("a folder ends in one slash", () => {
  expect(paths.asFolder("a/b")).toBe("a/b/");
  expect(paths.asFolder("a/b/")).toBe("a/b/");
  expect(paths.withoutSlash("a/b/")).toBe("a/b");
  expect(paths.foldersAbove("a/b/c")).toEqual(["a/b", "a"]);
});

test.each([
  ["build/out/a.js", true],
  ["build/", true],
  ["notes", true],
  ["builder/a.js", false],
  ["notes/a.md", false],
  ["src/build/a.js", false],
])("%s is within build/ or the file notes: %s", (path, expected) => {
  expect(paths.withinAny(["build/", "notes"])(path)).toBe(expected);
});

test("listing follows no link, and enters no folder that is skipped", () => {
  const project = new Project({ "src/a": "", "src/deep/b": "", "src/vendor/c": "" }, { git: false });
  project.sh("ln -s deep src/link");
  const repo = { top: project.dir };
  const listed = paths.filesUnder(repo, "src", (folder) => folder === "src/vendor/");
  expect(listed.sort()).toEqual(["src/a", "src/deep/b", "src/link"]);
  expect(paths.filesUnder(repo, "src/link/")).toEqual(["src/link"]);
  expect(paths.filesUnder(repo, "missing")).toEqual([]);
});
