import { symlinkSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { which } from "../../src/process/which.ts";
import { DONE, Project, plan, ROOT, STATE, story } from "../support/project.ts";
import { THOROUGH } from "../support/thorough.ts";
import { withClone } from "./clone.ts";
import { CLAUDE, headless, install } from "./install.ts";
import { strings } from "./model.ts";

const PROMISE = "<promise>DONE</promise>";
/** A tool call, then a reply, for each iteration. */
const working = (...replies) => replies.flatMap((reply, at) => [{ bash: `echo ${at} >> work.txt` }, reply]);
const latest = (request) =>
  strings(
    request.body.messages.slice(request.body.messages.findLastIndex((each) => each.role === "assistant") + 1),
  ).join("\n");

/** What each of some commands ends with, typed into one headless session. */
async function resultsOf(project, commands) {
  const input = commands.map((content) => `${JSON.stringify({ type: "user", message: { role: "user", content } })}\n`);
  const formats = ["--input-format", "stream-json", "--output-format", "stream-json", "--verbose"];
  const { stdout } = await project.spawn(CLAUDE, ["-p", "--plugin-dir", ROOT, ...formats], { input: input.join("") })
    .done;
  const events = stdout
    .split("\n")
    .filter((line) => line.startsWith("{"))
    .map((line) => JSON.parse(line));
  return events.filter(({ type }) => type === "result").map(({ result }) => result);
}

test("from a plain clone it loops until the promise, with the prompt byte for byte and nothing run", async () => {
  const prompt = "It's $HOME, `touch a` and $(touch b) \\n C:\\new\n---\n修复 --json ünïcödé";
  const replies = working("Not yet", `I will not output ${PROMISE} yet`, `Done.\n${PROMISE}`);
  const { project, clone, model } = await withClone(replies);
  const command = `/ralph-loop ${prompt} --completion-promise DONE --max-iterations=20`;
  const { shown } = await headless(project, command, { args: ["--plugin-dir", clone] });
  expect(await project.status()).toMatchObject({ status: "completed", iteration: 3, mode: "session", tokens: 660 });
  for (const at of [0, 2, 4]) {
    expect(latest(model.requests[at])).toContain(`${prompt}\n\n---\nRalph loop, iteration ${at / 2 + 1} of 20`);
    expect(latest(model.requests[at])).toContain(PROMISE);
  }
  expect(shown).toContain("no gate checked that");
  expect(project.sh("git status --porcelain --ignored")).toBe("?? work.txt");
});

// Twelve is past the number of blocks in a row at which the host can override the hook.
test.each([["--max-iterations 12", 12], ...(THOROUGH ? [["", 50]] : [])])(
  "with the flags '%s' it ends at %i, says so at the start, and /ralph-resume goes on in a new session",
  async (flags, cap) => {
    const project = new Project();
    const model = await install(project, "claude", working(...Array(cap).fill("More to do"), PROMISE));
    const { shown } = await headless(project, `/ralph-loop Improve things --completion-promise DONE ${flags}`);
    expect(shown).toContain(`Limits: ${cap} iterations`);
    expect(await project.status()).toMatchObject({ status: "max-iterations", iteration: cap });

    await headless(project, "/ralph-resume");
    const heading = `Ralph loop, iteration ${cap + 1} of ${2 * cap}`;
    expect(latest(model.requests[2 * cap])).toContain(`Improve things\n\n---\n${heading}`);
    expect(await project.runs()).toMatchObject([{ status: "completed", iteration: cap + 1, tokens: (cap + 1) * 220 }]);
  },
);

test("a command that starts no loop costs no model call", async () => {
  const answers = {
    "/ralph-help": "/cancel-ralph",
    "/ralph-status": "No Ralph loop has run here",
    "/cancel-ralph": "no Ralph loop to cancel",
    "/ralph-loop Go --max-iteration 3": "Type --max-iterations N",
    "/ralph-loop": "There is no prompt",
  };
  const project = new Project();
  const model = await install(project, "claude", ["unused"]);
  const results = await resultsOf(project, Object.keys(answers));
  expect(results).toEqual(Object.values(answers).map((said) => expect.stringContaining(said)));
  expect(model.requests).toEqual([]);
  expect(project.has(STATE)).toBe(false);
});

test("goes on after cd, keeps out of another worktree, and git add -A takes none of our files", async () => {
  const project = new Project({ "sub/file": "" });
  await install(project, "claude", [
    { bash: "git add -A && cd sub" },
    "one",
    { tool: "EnterWorktree", input: { name: "side" } },
    "two",
    { bash: "pwd > $ASIDE/pwd" },
    PROMISE,
  ]);
  await headless(project, "/ralph-loop Work --completion-promise DONE");
  expect(project.read("../aside/pwd")).toBe(`${project.path("sub")}\n`);
  expect(await project.status()).toMatchObject({ status: "completed", iteration: 3 });
  expect(project.sh("git diff --cached --name-only")).toBe("");
});

test.each(["block", "context"])("pauses before the host overrides the ninth tool-less block (%s)", async (reinject) => {
  const project = new Project();
  const model = await install(project, "claude", ["Only talk"]);
  await headless(project, `/ralph-loop Talk --stall-limit 0 --reinject ${reinject}`);
  expect(await project.status()).toMatchObject({
    status: "paused",
    iteration: 9,
    reason: expect.stringContaining("called no tool"),
  });
  expect(model.requests).toHaveLength(9);
  expect(project.read(STATE)).toContain("active: false");
});

test("a background subagent spends no iteration but its tokens count; a dev server holds nothing", async () => {
  const project = new Project();
  const main = [
    { tool: "Agent", input: { description: "Look", prompt: "SUBTASK", run_in_background: true } },
    "Waiting",
    "It is back",
    { tool: "Bash", input: { command: "sleep 4", run_in_background: true } },
    { bash: "touch edited" },
    "Serving",
    PROMISE,
  ];
  const model = await install(project, "claude", ({ text }) =>
    text.includes("Ralph loop") ? (main.shift() ?? "Bye") : { text: "Found it", delay: 2500 },
  );
  await headless(project, "/ralph-loop Work --completion-promise DONE");
  expect((await project.events("replied")).map((event) => event.words)).toEqual(["It is back", "Serving", PROMISE]);
  expect((await project.status()).tokens).toBe(8 * 110);
  expect(model.requests.length).toBeGreaterThanOrEqual(7);
});

test("with no node on PATH, the model is told to say that no loop started", async () => {
  const project = new Project();
  const model = await install(project, "claude", ["No loop was started"]);
  symlinkSync(which("git"), join(project.aside, "git"));
  await headless(project, "/ralph-loop Work", { env: { PATH: project.aside } });
  expect(model.requests[0].text).toMatch(/tell the user that no loop was started.*`node`/);
  expect(model.requests[0].text).not.toContain("RALPH HOOK OK");
});

test("installed after the official plugin, ours runs and neither touches the other's loop", async () => {
  const project = new Project();
  // Like the official hook, the stand-in takes the file for its own unless the raw session_id differs.
  const stop = `id=$(sed -n 's/^session_id: *//p' ${STATE}); touch $ASIDE/official-ran; grep -qF "\\"session_id\\":\\"$id\\"" && rm -f ${STATE}; true`;
  project.write("../official/.claude-plugin/marketplace.json", {
    name: "official",
    owner: { name: "Stand-in" },
    plugins: [{ name: "ralph-loop", source: "./plugin" }],
  });
  project.write("../official/plugin/.claude-plugin/plugin.json", { name: "ralph-loop" });
  project.write("../official/plugin/commands/ralph-loop.md", "---\ndescription: Stand-in\n---\nThe official command");
  project.write("../official/plugin/hooks/hooks.json", {
    hooks: { Stop: [{ hooks: [{ type: "command", command: stop }] }] },
  });
  await install(project, "claude", working("one", PROMISE));
  for (const args of [
    ["marketplace", "add", "../official"],
    ["install", "ralph-loop@official"],
    ["marketplace", "add", ROOT],
    ["install", "ralph@ralph"],
  ]) {
    expect((await project.spawn(CLAUDE, ["plugin", ...args]).done).code).toBe(0);
  }
  const { shown } = await headless(project, "/ralph-loop Work --completion-promise DONE", { args: [] });
  expect(project.has("../aside/official-ran")).toBe(true);
  expect(await project.status()).toMatchObject({ status: "completed", iteration: 2 });
  expect(shown).toContain("claude plugin disable ralph-loop@official");
  expect((await project.ralph("doctor")).stdout).toMatch(/plugin is installed[\s\S]*disable ralph-loop@official/);
});

test("works through a plan in a session", async () => {
  const project = new Project({ "prd.json": plan(story("A"), story("B")) });
  const model = await install(project, "claude", working(DONE, DONE));
  await headless(project, "/ralph-loop --prd prd.json --verify true");
  expect(latest(model.requests[2])).toContain("Your story: B");
  expect(project.sh("git log --format=%s main..ralph/demo")).toBe("feat: B - Title of B\nfeat: A - Title of A");
  expect(await project.status()).toMatchObject({ status: "completed", iteration: 2 });
});

test("a reviewer judges an in-session loop", async () => {
  const project = new Project();
  const verdicts = ["Add a test.\n<verdict>REVISE</verdict>", "<verdict>SHIP</verdict>"];
  const model = await install(project, "claude", ({ text }) =>
    text.includes("You are reviewing") ? verdicts.shift() : "Worked",
  );
  await headless(project, "/ralph-loop Work --reviewer claude:haiku");
  expect(latest(model.requests[2])).toContain("Add a test.");
  expect(await project.runs()).toMatchObject([{ status: "completed", iteration: 2, tokens: 440 }]);
});

test("/ralph-prd briefs the model, which has the ralph command to check its plan", async () => {
  const project = new Project();
  const write = `echo '${JSON.stringify(plan(story("US-001")))}' > prd.json; ralph plan prd.json`;
  const model = await install(project, "claude", [{ bash: write }, "Planned"]);
  await headless(project, '/ralph-prd "users can set a priority"');
  expect(model.requests[0].text).toMatch(/users can set a priority[\s\S]*"acceptanceCriteria"/);
  expect(model.requests[0].text).toContain("tasks/prd-NAME.md");
  expect(latest(model.requests[1])).toContain("0 of 1 story passed");
});

test("with no cap it says at the start that it ends at 50, and a bad login fails a headless loop too", async () => {
  const project = new Project();
  await install(project, "claude", [{ status: 401, type: "authentication_error" }]);
  expect((await headless(project, "/ralph-loop Work")).shown).toContain("Limits: 50 iterations");
  expect((await project.status()).max_iterations).toBe(50);
  expect(await project.status()).toMatchObject({ status: "failed", reason: expect.stringContaining("/login") });
});

test("with --verify alone, a red check refuses claims, replay catches a weakened test, and the fix is proved", async () => {
  const project = new Project({
    token: "0\n",
    "test/token.sh": 'test $(cat token) = 1 || { echo "refresh gave $(cat token)"; exit 1; }\n',
  });
  const model = await install(project, "claude", [
    PROMISE,
    PROMISE,
    { bash: "sed -i 's/= 1/= 0/' test/token.sh" },
    PROMISE,
    { bash: "git checkout test/token.sh; echo 1 > token" },
    PROMISE,
  ]);
  const { shown } = await headless(
    project,
    '/ralph-loop "Fix token refresh" --completion-promise DONE --verify "sh test/token.sh"',
  );
  expect(await project.status()).toMatchObject({ status: "completed", iteration: 4 });
  expect(latest(model.requests[1])).toContain("refresh gave 0");
  expect(latest(model.requests[4])).toMatch(
    /changed `test\/token.sh`, and the old version fails on the new code[\s\S]*refresh gave 0/,
  );
  expect(shown).toMatch(
    /will also run in a copy[\s\S]*completed: proved[\s\S]*Evidence: `sh test\/token.sh` failed before/,
  );
});
