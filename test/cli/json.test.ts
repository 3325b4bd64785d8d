import { expect, test } from "vitest";
import { CLAIM, Project } from "../support/project.ts";

test("status --json and log --json print what the other tests read directly", async () => {
  const project = new Project();
  await project.ralph("run", "First", project.agent(CLAIM));
  await project.ralph("run", "Second \u202e", project.agent(CLAIM), "--verify", "true");
  const runs = JSON.parse((await project.ralph("status", "--json")).stdout);
  expect(runs.map(({ status }) => status)).toEqual(["completed", "completed"]);
  expect(runs).toEqual(await project.runs());
  const lines = (await project.ralph("log", "--json")).stdout.trim().split("\n");
  expect(lines.map((line) => JSON.parse(line))).toEqual(await project.events());
});
