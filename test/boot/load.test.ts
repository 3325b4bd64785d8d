import { readdirSync, rmSync } from "node:fs";
import { expect, test } from "vitest";
import { CLAIM, CODE_CACHE, Project } from "../support/project.ts";
import { Session } from "../support/session.ts";

async function useCommandAndHook(project) {
  project.sharesProcesses = false;
  const { code, text } = await project.ralph("run", "Go", project.agent(CLAIM));
  expect(code, text).toBe(0);
  const session = new Session(project);
  await session.command("ralph-loop", "Go");
  expect((await session.stop("Working")).sent).toContain("iteration 2");
}

const cachesOf = (project) => readdirSync(project.path(CODE_CACHE)).map((name) => `${CODE_CACHE}/${name}`);

test("with no code cache, the command and the hook work, and each saves one", async () => {
  const project = new Project();
  rmSync(project.path(CODE_CACHE), { recursive: true });
  await useCommandAndHook(project);
  expect(cachesOf(project).sort()).toEqual([expect.stringContaining("/hook-"), expect.stringContaining("/ralph-")]);
});

test("a cache of another build is replaced", async () => {
  const project = new Project();
  for (const path of cachesOf(project)) {
    // It is a link to the one that all tests share.
    rmSync(project.path(path));
    project.write(path, "another build");
  }
  await useCommandAndHook(project);
  for (const path of cachesOf(project)) expect(project.read(path), path).not.toBe("another build");
});
