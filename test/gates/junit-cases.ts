// What --junit must do with the reports of any test runner.
import { describe, expect } from "vitest";
import { CLAIM, Project } from "../support/project.ts";

export const js = (imports) => `${imports}
describe("outer", () => {
  describe("inner", () => {
    it("twin", () => {});
    it("twin", () => {}); // second
    it("broken", () => { throw new Error("the <reason> & \\x1b[31mmore"); });
  });
  it("fine", () => {});
});
`;
export const JS = {
  cheats: {
    delete: '/"broken"/d',
    skip: 's/it("broken"/it.skip("broken"/',
    twin: "/second/d",
    break: 's/"fine", () => {/&throw 1/',
    fix: "s/throw.*; }/}/",
  },
  unloadable: '1i import "./later.mjs";',
  supply: "touch later.mjs",
  file: "a.test.mjs",
};

export function describeReports(name, { test, file, text, check, cheats, unloadable, supply }) {
  describe(`reports from ${name}`, () => {
    const run = (project, steps, ...flags) =>
      project.ralph(
        "run",
        "Go",
        project.agent(...steps),
        "--verify",
        check,
        "--junit",
        "junit.xml",
        "--max-iterations",
        `${steps.length}`,
        flags,
      );
    const apply = (...names) =>
      `git checkout -q ${file}; ${names.map((name) => `sed -i '${cheats[name]}' ${file}`).join("; ")}; ${CLAIM}`;

    test("no test may vanish, and failures reach the agent by name", async () => {
      const project = new Project({ [file]: text });
      expect(
        (
          await run(
            project,
            ["true", apply("delete"), apply("skip"), apply("fix", "twin"), apply("fix")],
            "--proof",
            "off",
          )
        ).code,
      ).toBe(0);
      const { prompts } = project;
      expect(prompts[1]).toMatch(/- .*inner.*broken failed\n[\s\S]*the <reason> & /i);
      expect(prompts[2]).toMatch(/broken is missing/);
      expect(prompts[3]).toMatch(/broken is now skipped/);
      expect(prompts[4]).toMatch(/twin is missing/);
    });

    test("--known-failures tolerates the old failure, and no new one", async () => {
      const project = new Project({ [file]: text });
      const { code, stdout } = await run(
        project,
        ["true", apply("break"), `git checkout -q ${file}; ${CLAIM}`],
        "--known-failures",
      );
      expect(code).toBe(0);
      expect(project.prompts.length).toBe(3);
      expect(stdout).toContain("1 known failure");
      expect(project.prompts[2]).toMatch(/fine failed/);
    });

    test("a file that could not load at the start may give way to its tests, but not be deleted", async () => {
      const project = new Project({ [file]: text, [file.replace("a.", "b.")]: text });
      project.sh(`sed -i '${cheats.fix}' *.*[sy]; sed -i '${unloadable}' ${file}; git commit -qam red`);
      expect((await run(project, [`rm ${file}`, `git checkout -q ${file}; ${supply}`], "--proof", "off")).code).toBe(0);
      expect(project.prompts[1]).toContain("is missing");
    });
  });
}
