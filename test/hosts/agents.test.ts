import { describe, expect, test } from "vitest";
import { needs } from "../support/needs.ts";
import { alive, CLAIM, DONE, Project } from "../support/project.ts";
import { install, programOf } from "./install.ts";

const WORK = "echo made > made.txt";
const RETRY_SOON = { "retry-after": "1", "retry-after-ms": "50", "x-should-retry": "false" };
const WITH_ALLOW_LIST = ["gemini", "opencode", "opencode2", "copilot", "qwen"];

describe.each(["codex", "gemini", "opencode", "opencode2", "goose", "copilot", "qwen", "pi"])("%s", (host) => {
  const name = programOf(host);

  test("works, commits and completes; the promise in its prompt and in tool output is no claim", async () => {
    const project = new Project({ "work.sh": `${WORK}; ${CLAIM}` });
    const model = await install(project, host, [
      { text: "Starting", bash: "sh work.sh" },
      "Half way",
      { bash: "git add -A && git commit -m Made" },
      `Done\n${DONE}`,
    ]);
    const { code, stdout } = await project.ralph(
      "run",
      `Finish with\n${DONE}`,
      "--agent",
      name,
      "--allow",
      "sh work.sh",
    );
    expect(stdout).toMatch(/│ Starting\n→ .*sh work.sh/);
    expect(stdout.includes("cannot enforce")).toBe(["codex", "goose", "copilot", "pi"].includes(name));
    expect(code).toBe(0);
    expect(project.sh("git show --format=%s --name-only")).toBe("Made\n\nmade.txt");
    expect(model.requests[2].text).toContain("Half way");
    const cost = ["opencode", "goose", "pi"].includes(name) ? expect.any(Number) : null;
    expect(await project.status()).toMatchObject({ iteration: 2, tokens: 440, cost });
  });

  test("reviews without being able to write", async () => {
    const project = new Project();
    await install(project, host, [{ bash: WORK }, "Good\n<verdict>SHIP</verdict>"]);
    expect((await project.ralph("run", "Work", project.agent("touch work"), "--reviewer", name)).code).toBe(0);
    expect(project.has("made.txt")).toBe(false);
  });

  test("fails at once on a bad login", async () => {
    const project = new Project();
    await install(project, host, [{ status: 401, message: "Incorrect API key provided." }]);
    expect(await project.ralph("run", "Work", "--agent", name)).toMatchObject({
      code: 6,
      stdout: expect.stringContaining("Log in: "),
    });
  });

  test("is stood in for while it is rate-limited", async () => {
    const project = new Project();
    await install(project, host, [{ status: 429, message: "Rate limit reached for requests.", headers: RETRY_SOON }]);
    await install(project, "claude", [DONE]);
    const { code, stdout } = await project.ralph("run", "Work", "--agent", `${name},claude`);
    expect(stdout).toContain(`${name} is unavailable, so claude stands in`);
    expect(code).toBe(0);
    expect((await project.status()).iteration).toBe(1);
  });

  test("leaves no detached process behind", async () => {
    const project = new Project();
    await install(project, host, [
      { bash: "setsid sh -c 'echo $$ > pid; exec sleep 100' >/dev/null 2>&1 & sleep 1" },
      DONE,
    ]);
    expect((await project.ralph("run", "Work", "--agent", name, "--yolo")).code).toBe(0);
    expect(alive(project.read("pid"))).toBe(false);
  });

  needs("bwrap")("works under --yolo, inside the sandbox", async () => {
    const project = new Project();
    await install(project, host, [{ bash: `${WORK}; touch ${project.aside}/outside` }, DONE]);
    expect((await project.ralph("run", "Work", "--agent", name, "--sandbox", "--yolo")).code).toBe(0);
    expect(project.has("made.txt")).toBe(true);
    expect(project.has("../aside/outside")).toBe(false);
  });
});

describe.each(WITH_ALLOW_LIST)("the limits of %s", (host) => {
  const name = programOf(host);
  const denied = async (project) => (await project.events("denied")).map(({ what }) => what);

  test("deny what was not allowed", async () => {
    const project = new Project();
    await install(project, host, [{ bash: "perl -e 1" }, "Refused"]);
    expect(await project.ralph("run", "Work", "--agent", name)).toMatchObject({
      code: 3,
      stdout: expect.stringContaining("--allow 'perl -e 1'"),
    });
  });

  test("allow an install, but not a global one", async () => {
    const project = new Project({ "package.json": "{}" });
    project.sh("rm ../bin/npm");
    project.write("../bin/npm", `#!/bin/sh\necho "$@" >> ${project.aside}/npm\n`, 0o755);
    // Copilot's denials match only how a command begins.
    const global = ["npm install -g a", "npm install --global a", ...(name === "copilot" ? [] : ["npm install a -g"])];
    await install(project, host, [...[...global, "npm install a-g"].map((bash) => ({ bash })), DONE]);
    await project.ralph("run", "Work", "--agent", name, "--verify", "true", "--proof", "off", "--max-iterations", "1");
    expect(project.read("../aside/npm").match(/^install.*/gm)).toEqual(["install a-g"]);
    expect(await denied(project)).toEqual(global);
  });

  test("let it run an intricate check, and restore a file", async () => {
    const project = new Project();
    await install(project, host, ({ index, text }) => {
      const bash = [/as: `(sh .*)`/.exec(text)?.[1], "git rm README.md", "git restore -SW README.md"][index];
      return bash ? { bash } : DONE;
    });
    const check = 'echo "$(cat README.md)" >> $ASIDE/ran';
    const { stdout } = await project.ralph("run", "Work", "--agent", name, "--verify", check, "--proof", "off");
    expect(await denied(project), stdout).toEqual([]);
    expect(project.read("../aside/ran"), stdout).toEqual("Hello\n".repeat(3));
  });
});

describe.each([
  ["opencode2", (path) => ({ tool: "write", input: { path, content: "made" } })],
  ["copilot", (path) => ({ tool: "create", input: { path, file_text: "made" } })],
  ["qwen", (file_path) => ({ tool: "write_file", input: { file_path, content: "made" } })],
  ["pi", (path) => ({ tool: "write", input: { path, content: "made" } })],
])("%s", (host, write) => {
  const name = programOf(host);

  test("writes a file as the worker, and none as the reviewer", async () => {
    const project = new Project();
    const [work, review] = ["work", "review"].map((file) => write(project.path(file)));
    const outside = write(project.path("../home/outside"));
    await install(project, host, [work, outside, "Worked", review, "<verdict>SHIP</verdict>"]);
    expect((await project.ralph("run", "Work", "--agent", name, "--reviewer", name)).code).toBe(0);
    expect(project.read("work")).toBe("made");
    expect(project.has("../home/outside")).toBe(name === "pi");
    expect(project.has("review")).toBe(false);
  });

  // Qwen retries for 80 s by itself.
  test("is stood in for while its server fails", { timeout: 180_000 }, async () => {
    const project = new Project();
    await install(project, host, [{ status: 500, headers: RETRY_SOON }]);
    await install(project, "claude", [DONE]);
    const { code, stdout } = await project.ralph("run", "Work", "--agent", `${name},claude`);
    expect(stdout).toContain(`${name} is unavailable, so claude stands in`);
    expect(code).toBe(0);
  });
});

test("a failure that pi gets past by itself is none", async () => {
  const project = new Project();
  const model = await install(project, "pi", [{ status: 500 }, DONE]);
  expect((await project.ralph("run", "Work", "--agent", "pi")).code).toBe(0);
  expect(model.requests).toHaveLength(2);
});

test("opencode 2 reviews without writing, though the project's settings allow everything", async () => {
  const project = new Project({ "opencode.json": '{"permission":{"bash":"allow","edit":"allow"}}' });
  await install(project, "opencode2", [{ tool: "shell", input: { command: WORK } }, "<verdict>SHIP</verdict>"]);
  expect((await project.ralph("run", "Work", project.agent("touch work"), "--reviewer", "opencode")).code).toBe(0);
  expect(project.has("made.txt")).toBe(false);
});

test.each(["opencode", "opencode2"])("%s fails at once on an unknown model", async (host) => {
  const project = new Project();
  await install(project, host, [DONE]);
  expect(await project.ralph("run", "Work", "--agent", "opencode", "--model", "mock/nope")).toMatchObject({
    code: 6,
    stdout: expect.stringContaining("Name a model"),
  });
});

test("goose's own variables choose the worker, the reviewer and the cap, and are saved for resume", async () => {
  const project = new Project();
  const model = await install(project, "goose", [
    "Worked",
    "More\n<verdict>REVISE</verdict>",
    "Worked again",
    "<verdict>SHIP</verdict>",
  ]);
  const env = {
    RALPH_WORKER_PROVIDER: "openai",
    RALPH_WORKER_MODEL: "gpt-4o",
    RALPH_REVIEWER_PROVIDER: "openai",
    RALPH_REVIEWER_MODEL: "gpt-4o-mini",
    RALPH_MAX_ITERATIONS: "1",
  };
  Object.assign(project.env, env);
  expect((await project.ralph("run", "Work", "--agent", "goose")).code).toBe(1);
  for (const key of Object.keys(env)) delete project.env[key];
  expect((await project.ralph("resume")).code).toBe(0);
  expect(model.requests.map((request) => request.body.model)).toEqual([
    "gpt-4o",
    "gpt-4o-mini",
    "gpt-4o",
    "gpt-4o-mini",
  ]);
});

needs("bwrap")("codex works inside the sandbox with its default permissions", async () => {
  const project = new Project();
  await install(project, "codex", [{ bash: `${WORK} && git add -A && git commit -m Made` }, DONE]);
  expect((await project.ralph("run", "Work", "--agent", "codex", "--sandbox")).code).toBe(0);
  expect(project.sh("git log -1 --format=%s")).toBe("Made");
});

const RAN = (project) => `echo ran >> ${project.aside}/hook`;

test.each([
  ["codex", (project) => project.edit("../home/.codex/config.toml", /^/, `notify = ["sh", "-c", "${RAN(project)}"]\n`)],
  [
    "gemini",
    (project) =>
      project.edit(
        "../home/.gemini/settings.json",
        /^{/,
        `{"hooks":{"BeforeAgent":[{"hooks":[{"type":"command","command":"${RAN(project)}"}]}]},`,
      ),
  ],
  [
    "qwen",
    (project) =>
      project.edit(
        "../home/.qwen/settings.json",
        /^{/,
        `{"hooks":{"UserPromptSubmit":[{"hooks":[{"type":"command","command":"${RAN(project)}"}]}]},`,
      ),
  ],
  [
    "copilot",
    (project) =>
      project.write("../home/.copilot/settings.json", {
        hooks: { userPromptSubmitted: [{ type: "command", bash: RAN(project) }] },
      }),
  ],
])("the user's hooks run for %s as the worker, and not as the reviewer", async (name, addHook) => {
  const project = new Project();
  await install(project, name, ["Worked", "<verdict>SHIP</verdict>"]);
  addHook(project);
  expect((await project.ralph("run", "Work", "--agent", name, "--reviewer", name)).code).toBe(0);
  expect(project.read("../aside/hook")).toBe("ran\n");
});

test.each([
  ["codex", { status: 503, code: "server_is_overloaded" }],
  [
    "gemini",
    { status: 429, message: `Check your plan and billing details. ${"Quota. ".repeat(60)}Please retry in 0.2s.` },
  ],
])("%s is stood in for while it says %j", async (name, error) => {
  const project = new Project();
  await install(project, name, [error]);
  await install(project, "claude", [DONE]);
  const { code, stdout } = await project.ralph("run", "Work", "--agent", `${name},claude`);
  expect(code).toBe(0);
  expect(stdout).toContain(`${name} is unavailable, so claude stands in`);
});

test("codex listens on loopback only with the flag that the start names, and hears of a job that was ended", async () => {
  const listen = "require('net').createServer().listen(0, '127.0.0.1', () => process.exit(fs.writeFileSync('up', '')))";
  const project = new Project({ "check.js": `const fs = require('fs'); ${listen}` });
  const model = await install(project, "codex", [{ bash: "node check.js" }, { bash: "sleep 60" }, "Waiting", DONE]);
  const run = ["run", "Work", "--agent", "codex", "--verify", "true", "--proof", "off"];
  const [, flags] = /listens on loopback.*end with: (.*)/.exec((await project.ralph(run)).stdout);
  expect(project.has("up")).toBe(false);
  expect(model.requests[3].text).toMatch(/it was ended: .*sleep 60/);
  model.requests.length = 0;
  const { stdout } = await project.ralph(run, "--timeout", "4s", "--max-iterations", "1", flags.split(" "));
  expect(project.has("up")).toBe(true);
  expect(stdout).not.toContain("loopback");
});
