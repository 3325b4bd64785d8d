import { cpSync, readFileSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { parse } from "yaml";
import { which } from "../../../src/process/which.ts";
import { job, post, withCi } from "../../support/github.ts";
import { needs } from "../../support/needs.ts";
import { DONE, Project, ROOT } from "../../support/project.ts";
import { install } from "../install.ts";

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
    "Fix",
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
    "package.json": { scripts: { test: "test -f installed", postinstall: "touch installed" } },
    "package-lock.json": { lockfileVersion: 3, packages: { "": {} } },
    ".gitignore": "installed\n",
  });
  const hub = await withCi(project, {
    jobs: () => [job("test", "success")],
    issue: post("ada", "", { title: "Add it" }),
  });
  const queue = [{ number: 12 }, { number: 13, pull_request: {} }, { number: 14 }];
  hub.trouble = (path) => path === "issues" && { body: queue };
  const make = (file) => ({ tool: "Bash", input: { command: `git log --output=${file}` } });
  await install(project, "claude", [make("whole"), DONE, make("half"), "<promise>BLOCKED - no key</promise>"]);
  const tarball = project.sh(`npm pack --silent --pack-destination .. '${ROOT}'`);
  const { jobs } = parse(readFileSync(WORKFLOW, "utf8"));
  const [output, summary, prefix] = ["output", "summary", "prefix"].map((name) => project.path(`../${name}`));
  const runJob = async ({ steps }, ISSUE) => {
    project.sh(`cp -a . ../job-${ISSUE}`);
    const env = {
      ISSUE,
      RALPH_PACKAGE: project.path(`../${tarball}`),
      GITHUB_SERVER_URL: "http://github.localhost",
      GITHUB_REPOSITORY: "acme/app",
      GITHUB_OUTPUT: output,
      GITHUB_STEP_SUMMARY: summary,
      npm_config_prefix: prefix,
      npm_config_offline: "true",
      PATH: `${prefix}/bin:${project.env.PATH}`,
    };
    // The agent is the project's own install.
    for (const { run } of steps.filter((step) => step.run && step.name !== "Install the agent")) {
      const line = run.replace("--ci", "--ci --verify-timeout 20s");
      const cwd = project.path(`../job-${ISSUE}`);
      const { code, text } = await project.spawn("bash", ["-e", "-c", line], { env, cwd }).done;
      expect(code, text).toBe(ISSUE === 14 && run.includes("ralph run") ? 3 : 0);
    }
  };
  await runJob(jobs.queue, "queue");
  for (const number of JSON.parse(project.read("../output").replace("issues=", ""))) await runJob(jobs.issue, number);
  expect(hub.pulls).toMatchObject([
    { headRefName: "ralph/12-add-it", isDraft: false },
    { headRefName: "ralph/14-add-it", isDraft: true },
  ]);
  expect(hub.asked).toContain("DELETE issues/12/labels/ralph");
  expect(project.read("../summary")).toContain("1 check passed");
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
