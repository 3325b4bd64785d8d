import { expect, test } from "vitest";
import { writeManifest } from "../../scripts/manifest.ts";
import { Project } from "../support/project.ts";

const FILES = {
  "package.json": { version: "1.2.3" },
  ".claude-plugin/plugin.json": { name: "ralph", description: "Loops" },
  "dist/app.cjs": "code",
  "dist/commands/loop.md": "words",
};

function versionOf(project) {
  writeManifest(project.dir);
  return JSON.parse(project.read("dist/.claude-plugin/plugin.json")).version;
}

test("the plugin's version is the package's with a digest, the same wherever and however often it is built", () => {
  const project = new Project(FILES, { git: false });
  const version = versionOf(project);
  expect(version).toMatch(/^1\.2\.3\+[0-9a-f]{12}$/);
  expect(versionOf(project)).toBe(version);
  expect(versionOf(new Project(FILES, { git: false }))).toBe(version);
});

test.each([
  ["an edited file", "echo more >> dist/commands/loop.md"],
  ["a renamed file", "mv dist/commands/loop.md dist/commands/run.md"],
  ["a deleted file", "rm dist/app.cjs"],
  ["an edited manifest", "sed -i s/Loops/Repeats/ .claude-plugin/plugin.json"],
])("%s changes the version", (_what, change) => {
  const project = new Project(FILES, { git: false });
  const before = versionOf(project);
  project.sh(change);
  expect(versionOf(project)).not.toBe(before);
});
