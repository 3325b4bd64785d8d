import { readFileSync } from "node:fs";
import { expect, test } from "vitest";
import { parsePlan } from "../../src/plans/file.ts";
import { sampleText } from "../support/plan-texts.ts";
import { subjects, WORK } from "../support/plans.ts";
import { Project, ROOT } from "../support/project.ts";

/** What release b6bbe47 left, and how it read each sample. These are never regenerated. */
const fixture = (name) => JSON.parse(readFileSync(`${ROOT}/test/fixtures/release-b6bbe47/${name}.json`, "utf8"));

function stored(name) {
  const project = new Project({}, { git: false });
  const { text, binary } = fixture(name);
  for (const [path, content] of Object.entries(text)) project.write(path, content.replaceAll("{{BASE}}", project.base));
  for (const [path, content] of Object.entries(binary)) project.write(path, Buffer.from(content, "base64"));
  return project;
}

function outline(name, reading) {
  const { stories } = parsePlan(sampleText(name), name, reading);
  return stories.map(({ id, passes, leftOut, dependsOn }) => {
    const state = passes ? "passed" : leftOut ? "left out" : "open";
    return `${id}, ${state}${dependsOn.length ? `, after ${dependsOn}` : ""}`;
  });
}

const READINGS = fixture("readings");
const MISREAD = /^(cursor|dotted|foreign|index|numbered|one-task|set-aside|summary)/;

test.each(Object.keys(READINGS))("a stored run reads %s as it did", (name) => {
  expect(outline(name, { edition: 1 })).toEqual(READINGS[name]);
});

test.each(Object.keys(READINGS).filter((name) => !MISREAD.test(name)))("%s keeps its ids and order", (name) => {
  const withoutWaits = (lines) => lines.map((line) => line.replace(/, after .*/, ""));
  expect(withoutWaits(outline(name))).toEqual(withoutWaits(READINGS[name]));
});

test.each([
  { name: "markdown-plan", ids: ["S-7be87c", "S-96c333", "1", "S-5eedb9", "S-b86d59", "Task-3"] },
  { name: "beads-plan", ids: ["zoo-1", "zoo-1.1", "zoo-2"] },
])("the stored $name finishes with the stories that it began with", async ({ name, ids }) => {
  const project = stored(name);
  const { code, text } = await project.ralph("resume", project.agent(WORK));
  expect(code, text).toBe(0);
  const [, ...landed] = subjects(project, "HEAD");
  expect(landed.map((subject) => subject.split(" ")[1])).toEqual(ids);
});
