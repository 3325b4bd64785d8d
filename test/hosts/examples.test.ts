import { cpSync, readFileSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { parse } from "yaml";
import { which } from "../../src/process/which.ts";
import { needs } from "../support/needs.ts";
import { DONE, Project, plan, ROOT, story } from "../support/project.ts";
import { install } from "./install.ts";

const WORKFLOW = join(ROOT, "examples/github-actions/ralph.yml");

function example(name) {
  const project = new Project({}, { git: false });
  cpSync(join(ROOT, "examples", name), project.dir, { recursive: true });
  project.sh("git init -q && git add -A && git commit -qm Start");
  const edit = (file, old_string, new_string) => [
    { tool: "Read", input: { file_path: project.path(file) } },
    { tool: "Edit", input: { file_path: project.path(file), old_string, new_string } },
  ];
  return { project, edit };
}

test("tdd", async () => {
  const { project, edit } = example("tdd");
  const steps = [
    ...edit("slugify.mjs", "text;", "text.toLowerCase();"),
    "One passes",
    ...edit("slugify.mjs", "();", '().replace(/\\W+/g, "-");'),
    "Both pass",
  ];
  const model = await install(project, "claude", steps);
  expect((await project.ralph("run", "PROMPT.md")).code).toBe(0);
  expect(model.requests[3].text).toContain("joins words with dashes failed");
});

test("type-errors", async () => {
  const { project, edit } = example("type-errors");
  symlinkSync(join(ROOT, "node_modules"), project.path("node_modules"));
  const attempt = (from, to, words) => [...edit("src/basket.ts", from, to), words];
  const model = await install(project, "claude", [
    ...attempt("label(name)", "label(name", "Dropped a bracket"),
    ...attempt("export function total", "// @ts-nocheck\nexport function total", "Silenced it"),
    ...attempt("total(prices)", "total(prices: number[])", "Typed the prices"),
    ...attempt("label(name)", "label(name: string)", "Typed the name"),
  ]);
  const { code, text } = await project.ralph(
    "run",
    "Mend",
    "--lower-score",
    "node count-errors.mjs",
    "--target-score",
    "0",
  );
  expect(code).toBe(0);
  expect(text).toContain("completed: 4 → 0 in 4 iterations, 2 kept");
  expect(model.requests[9].text).toMatch(
    /1 \| none \| undone: no score.*Dropped a bracket.*\n.*silenced.*\n\| 3 \| 1 \| kept/,
  );
});

needs("chromium")("frontend", async () => {
  const { project, edit } = example("frontend");
  symlinkSync(join(ROOT, "node_modules"), project.path("node_modules"));
  project.env.CHROMIUM = which("chromium");
  const model = await install(project, "claude", [
    DONE,
    ...edit("index.html", "<button", `<button onclick="document.querySelector('output').value++"`),
    DONE,
  ]);
  expect((await project.ralph("run", "--prd", "prd.json", "--protect", "check.mjs")).code).toBe(0);
  expect(model.requests[1].text).toContain("two clicks should show 2");
  expect(project.sh("git log -1 --format=%s")).toBe("feat: US-001 - Count clicks");
});

test("github-actions: its steps, with a fresh clone for each job", async () => {
  const project = new Project({
    "prd.json": plan(story("A"), story("B"), story("C", { dependsOn: ["A"] })),
    "package.json": { scripts: { test: "test -f installed", postinstall: "touch installed" } },
    "package-lock.json": { lockfileVersion: 3, packages: { "": {} } },
    ".gitignore": "installed\n",
  });
  const make = (file) => ({ tool: "Bash", input: { command: `git log --output=${file}` } });
  await install(project, "claude", [make("whole"), DONE, make("half"), "<promise>BLOCKED - no key</promise>"]);
  const tarball = project.sh(`npm pack --silent --pack-destination .. '${ROOT}'`);
  const { jobs } = parse(readFileSync(WORKFLOW, "utf8"));
  const [output, summary, prefix] = ["output", "summary", "prefix"].map((name) => project.path(`../${name}`));
  const runJob = async ({ steps }, STORY) => {
    project.sh(`git clone -q . ../job-${STORY}`);
    const env = {
      STORY,
      RALPH_PACKAGE: project.path(`../${tarball}`),
      GITHUB_RUN_NUMBER: "7",
      GITHUB_RUN_ATTEMPT: "1",
      GITHUB_OUTPUT: output,
      GITHUB_STEP_SUMMARY: summary,
      npm_config_prefix: prefix,
      npm_config_offline: "true",
      PATH: `${prefix}/bin:${project.env.PATH}`,
    };
    // The agent is the project's own install.
    for (const { run } of steps.filter((step) => step.run && step.name !== "Install the agent")) {
      const { code, text } = await project.spawn("bash", ["-e", "-c", run], {
        env,
        cwd: project.path(`../job-${STORY}`),
      }).done;
      expect(code, text).toBe(STORY === "B" && run.includes("ralph run") ? 3 : 0);
    }
  };
  await runJob(jobs.plan, "plan");
  for (const id of JSON.parse(project.read("../output").replace("stories=", ""))) await runJob(jobs.story, id);
  expect(project.sh("git log -1 --format=%s run-7-1/ralph-story/A")).toBe("feat: A - Title of A");
  expect(project.sh("git log --branches='run-7-1/*' --format=%s -- half")).toMatch(/^wip/);
  expect(project.read("../summary")).toContain("- [x] A");
});

needs("actionlint")("github-actions: actionlint finds nothing", async () => {
  expect(
    await new Project().spawn(which("actionlint") ?? "actionlint", [WORKFLOW, `${ROOT}/.github/workflows/checks.yml`])
      .done,
  ).toMatchObject({
    code: 0,
    text: "",
  });
});
