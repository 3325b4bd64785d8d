import { expect, test } from "vitest";
import { projectDefaults } from "../../src/store/settings.ts";
import { Project } from "../support/project.ts";
import { SAVED_AS } from "../support/variants.ts";

test.each(SAVED_AS)("settings saved as %s", (_name, save) => {
  const project = new Project({ ".claude/ralph.yaml": save("worktree: true\nbranch: café\n") }, { git: false });
  expect(projectDefaults(project.dir)).toEqual({ worktree: true, branch: "café" });
});
