import { expect } from "vitest";
import { needs } from "../support/needs.ts";
import { DONE, Project, ROOT } from "../support/project.ts";
import { CLAUDE, install, UNATTENDED } from "./install.ts";
import { openClaude } from "./interactive.ts";

const OLDEST = CLAUDE.replace("hosts/claude/", "hosts/oldest/");

needs("tmux")("Claude Code 2.1.139 loads every hook, and a loop there does without the mod", async () => {
  const project = new Project();
  const question = { question: "Which?", header: "Pick", multiSelect: false };
  const options = ["A", "B"].map((label) => ({ label, description: label }));
  const ask = { tool: "AskUserQuestion", input: { questions: [{ ...question, options }] } };
  const model = await install(project, "claude", [ask, "Working", DONE]);
  const debug = project.path("../debug.log");
  const term = await openClaude(project, [
    OLDEST,
    "--plugin-dir",
    `${ROOT}/dist`,
    "--debug-file",
    debug,
    ...UNATTENDED,
  ]);
  await term.type("/ralph:ralph-loop Work --completion-promise COMPLETE --reinject fresh");
  await term.see("completed: ");

  const { hooks } = JSON.parse(project.sh(`cat '${ROOT}/dist/hooks/hooks.json'`));
  expect(project.read("../debug.log")).toContain(`Registered ${Object.keys(hooks).length} hooks from 1 plugins`);
  expect(model.requests[1].text).toContain("nobody will answer");
  expect(term.screen().replace(/\s+/g, " ")).toContain("needs Ralph's mod, which has not loaded here");
  expect(await project.status()).toMatchObject({ status: "completed", iteration: 2 });
});
