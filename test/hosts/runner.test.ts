import { expect, test } from "vitest";
import { needs } from "../support/needs.ts";
import { alive, DONE, Project, plan, ROOT, story } from "../support/project.ts";
import { CLAUDE, install, subscribe, usageLimit } from "./install.ts";

test("each iteration is a fresh Claude Code that may edit, check and commit", async () => {
  const project = new Project({ "PROMPT.md": "Make the file\n" });
  const check = `node -e "process.exit(+!require('fs').existsSync('made'))" && echo fine`;
  const write = { tool: "Write", input: { file_path: project.path("made"), content: "x" } };
  const model = await install(project, "claude", [
    "Looked around",
    write,
    { bash: check },
    { bash: "git add -A && git commit -m Made" },
    `Made it\n${DONE}`,
  ]);
  const { code, stdout } = await project.ralph("run", "PROMPT.md", "--verify", check);
  expect(stdout).toMatch(/│ Looked around[\s\S]*→ Bash git add -A/);
  expect(stdout).toContain("→ Write made\n");
  expect(stdout).not.toContain("Denied");
  expect(code).toBe(0);
  expect(model.requests[1].body.messages.some((message) => message.role === "assistant")).toBe(false);
  expect(model.requests[1].text).toMatch(/closing words:\n```\nLooked around/);
  expect(project.sh("git log -1 --format=%s")).toBe("Made");
  expect(await project.status()).toMatchObject({ iteration: 2, tokens: 550, cost: expect.closeTo(0.008) });
});

test("denied with nothing done ends blocked, and the flag that it names works", async () => {
  const project = new Project();
  const turn = [{ bash: "perl -e 1" }, "I was refused"];
  await install(project, "claude", [...turn, turn[0], DONE]);
  const first = await project.ralph("run", "Work");
  expect(first.code).toBe(3);
  expect(first.stdout).toMatch(/✗ Denied: perl -e 1[\s\S]*--allow 'perl -e 1'/);
  const second = await project.ralph("resume", "--allow", "perl -e 1");
  expect(second.stdout).not.toContain("Denied");
  expect(second.code).toBe(0);
});

test("it may move and restore files, run one test file and any check; the ending names what it kept asking for", async () => {
  const project = new Project({
    "package.json": { scripts: { test: "node --test a.test.js b.test.js" } },
    "a.test.js": "",
    "b.test.js": "",
  });
  const check = 'test "$(cat README.md)" = Hello && echo fine';
  const commands = ["git mv README.md x", "git restore -SW README.md", "git rm -f x", "node --test a.test.js"];
  const refused = ["perl -e 1", "perl -e 2"];
  const model = await install(project, "claude", ({ index, text }) => {
    const bash = [...commands, /as: `(sh .*)`/.exec(text)?.[1], "touch made", ...refused][index];
    return bash ? { bash } : DONE;
  });
  const { stdout } = await project.ralph("run", "Work", "--verify", "npm test", "--verify", check, "--proof", "off");
  expect((await project.events("denied")).map(({ what }) => what)).toEqual(refused);
  expect(model.requests[5].text).toMatch(/^fine$/m);
  expect(stdout).toMatch(/may be denied `test .* given a script[\s\S]*2 times. To let it: --allow 'perl -e'/);
});

test("--yolo lifts the limits", async () => {
  const project = new Project();
  await install(project, "claude", [{ bash: "perl -e 1 > ran" }, DONE]);
  project.env.IS_SANDBOX = "1";
  expect((await project.ralph("run", "Work", "--yolo")).code).toBe(0);
  expect(project.has("ran")).toBe(true);
});

test("an overloaded API is retried, and a mention of a rate limit is no error", async () => {
  const project = new Project();
  await install(project, "claude", [
    { status: 529, type: "overloaded_error" },
    `API Error: 429 rate limit exceeded is handled now\n${DONE}`,
  ]);
  const { code, stdout } = await project.ralph("run", "Work");
  expect(stdout).toMatch(/Waiting until [\d:]+ \(5s\)/);
  expect(code).toBe(0);
  expect((await project.status()).iteration).toBe(1);
});

test("a usage limit is waited out until its reset, but not past --max-time", async () => {
  const project = new Project();
  await install(project, "claude", ({ index }) => [usageLimit(7200), usageLimit(8)][index] ?? DONE);
  subscribe(project);
  expect(await project.ralph("run", "Work", "--max-time", "1h")).toMatchObject({
    code: 5,
    stdout: expect.stringContaining("runs out before the next try"),
  });
  expect((await project.ralph("resume")).code).toBe(0);
  expect(await project.events("waiting")).toMatchObject([{ outage: false }]);
  expect((await project.status()).iteration).toBe(1);
});

test.each([
  [{ status: 401, type: "authentication_error" }, "/login"],
  [
    { status: 400, type: "invalid_request_error", message: "Your credit balance is too low to access the API" },
    "Add credit",
  ],
  [{ status: 404, type: "not_found_error", message: "model: nope" }, "--model"],
])("%j fails at once, with the fix", async (reply, fix) => {
  const project = new Project();
  await install(project, "claude", [reply]);
  expect(await project.ralph("run", "Work", "--model", "nope")).toMatchObject({
    code: 6,
    stdout: expect.stringContaining(fix),
  });
});

test("a hung agent is ended at --timeout, with its work and its cost kept", async () => {
  const project = new Project();
  await install(project, "claude", [{ bash: "touch kept" }, { text: DONE, delay: 60_000 }]);
  const { code, stdout } = await project.ralph("run", "Work", "--timeout", "5s", "--max-iterations", "1");
  expect(code).toBe(1);
  expect(project.has("kept")).toBe(true);
  expect(stdout).toContain("timed out after 5s");
  expect(await project.status()).toMatchObject({ tokens: 110, cost: expect.closeTo(0.0016, 4) });
});

test("a background shell does not keep an answered agent alive, and the next is told of it", async () => {
  const project = new Project({ "serve.sh": "echo $$ > pid; exec sleep 300" });
  const model = await install(project, "claude", [
    { tool: "Bash", input: { command: "sh serve.sh", run_in_background: true } },
    { text: "Waiting", delay: 500 },
    DONE,
  ]);
  const { code, stdout } = await project.ralph("run", "Work", "--allow", "sh serve.sh");
  expect(code).toBe(0);
  expect(alive(project.read("pid"))).toBe(false);
  expect(stdout).toContain("Ended what the agent left running: sh serve.sh");
  expect(model.requests[2].text).toMatch(/it was ended: `sh serve.sh`.*in the foreground/);
});

test("a promise counts when the user's own Stop hook forces one more message", async () => {
  const command = `grep -q '"stop_hook_active":true' || { echo 'Write down what you learned' >&2; exit 2; }`;
  const project = new Project({
    ".claude/settings.json": { hooks: { Stop: [{ hooks: [{ type: "command", command }] }] } },
  });
  const model = await install(project, "claude", [DONE, { bash: "git status" }, "Written down"]);
  expect((await project.ralph("run", "Work", "--max-iterations", "1")).code).toBe(0);
  expect(model.requests).toHaveLength(3);
});

test("--max-cost holds within an iteration", async () => {
  const project = new Project();
  const model = await install(project, "claude", ({ index }) => ({ bash: `touch file-${index}` }));
  expect((await project.ralph("run", "Work", "--max-cost", "0.005")).code).toBe(5);
  expect(model.requests).toHaveLength(4);
});

test("with our plugin installed there is no second loop, and the reviewer is read-only and free of hooks", async () => {
  const project = new Project();
  const review = [{ bash: "touch by-reviewer" }, "<verdict>SHIP</verdict>"];
  const model = await install(project, "claude", ({ text }) =>
    text.includes("You are reviewing") ? review.shift() : "Worked",
  );
  for (const args of [
    ["marketplace", "add", ROOT],
    ["install", "ralph@ralph"],
  ])
    await project.spawn(CLAUDE, ["plugin", ...args]).done;
  project.write(".claude/settings.json", {
    hooks: { Stop: [{ hooks: [{ type: "command", command: "echo ran >> $ASIDE/hook" }] }] },
  });
  const { code, stdout } = await project.ralph("run", "/ralph-loop Work", "--reviewer", "claude");
  expect(stdout).toContain("worker's own model");
  expect(code).toBe(0);
  expect(model.requests.length).toBe(3);
  expect((await project.runs()).length).toBe(1);
  expect(project.has("by-reviewer")).toBe(false);
  expect(project.read("../aside/hook")).toBe("ran\n");
});

test("ralph plan --from hands validation errors back to the agent", async () => {
  const project = new Project({ "idea.md": "Priorities for tasks", "prd.json": plan(story("OLD")) });
  const write = (content) => ({
    tool: "Write",
    input: { file_path: project.path("prd.json"), content: JSON.stringify(content) },
  });
  const read = { tool: "Read", input: { file_path: project.path("prd.json") } };
  const model = await install(project, "claude", [
    write(plan(story("A"), story("A"))),
    "Written",
    read,
    write(plan(story("A"), story("B"))),
    "Fixed",
  ]);
  const { code, stdout } = await project.ralph("plan", "--from", "idea.md");
  expect(model.requests[2].text).toContain("duplicate id A");
  expect(code).toBe(0);
  expect(stdout).toContain("0 of 2 stories passed");
  expect(project.sh("cat archive/*/prd.json")).toContain("OLD");
});

needs("bwrap")("the real Claude Code works inside the sandbox, and cannot write outside", async () => {
  const project = new Project();
  await install(project, "claude", [
    { bash: "touch inside; touch $ASIDE/outside; git add -A; git commit -m Inside" },
    DONE,
  ]);
  project.env.IS_SANDBOX = "1";
  expect((await project.ralph("run", "Work", "--sandbox", "--yolo")).code).toBe(0);
  expect(project.sh("git log -1 --format=%s")).toBe("Inside");
  expect(project.has("../aside/outside")).toBe(false);
});

test.each([[["Work"]], [["--parallel", "2", "--verify", "true"]]])(
  "within its default permissions it can follow the advice to restore a protected file (%j)",
  async (args) => {
    const project = new Project({ "test/deep/a.js": "real", "prd.json": plan(story("A")) });
    await install(
      project,
      "claude",
      ({ index, text }) =>
        [{ bash: "rm -r test" }, DONE, { bash: /^mkdir -p .* cat .*/m.exec(text)?.[0] }][index] ?? DONE,
    );
    const { code, stdout } = await project.ralph("run", args, "--protect", "test/**", "--max-iterations", "2");
    expect(code, stdout).toBe(0);
  },
);

test("with extra usage on, a spent limit is no reason to wait after an ordinary error", async () => {
  const project = new Project();
  const headers = {
    "anthropic-ratelimit-unified-status": "rejected",
    "anthropic-ratelimit-unified-reset": `${Math.ceil(Date.now() / 1000) + 7200}`,
    "anthropic-ratelimit-unified-representative-claim": "five_hour",
    "anthropic-ratelimit-unified-overage-status": "allowed",
  };
  await install(project, "claude", [{ bash: "git status", headers }, { status: 500 }, DONE]);
  subscribe(project);
  const { code, text } = await project.ralph("run", "Work", "--max-time", "1h");
  expect(code, text).toBe(0);
  expect(await project.events("waiting")).toMatchObject([{ outage: true }]);
});

test("a subscription's limit is read under --agent-command too", async () => {
  const project = new Project();
  await install(project, "claude", [usageLimit(3 * 86_400, "seven_day")]);
  subscribe(project);
  const { code, text } = await project.ralph("run", "Work", "--agent-command", "claude -p", "--max-time", "48h");
  expect(code).toBe(5);
  expect(text).toMatch(/next try, at \w+ \w+ \d\d, .*weekly limit/);
});
