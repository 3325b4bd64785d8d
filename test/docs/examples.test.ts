// Every command line, plan, state file and link in the manual.
import { existsSync, rmSync } from "node:fs";
import { join, posix } from "node:path";
import { expect, test } from "vitest";
import { fakeAgent, says } from "../support/fake-agent.ts";
import { CLAIM, DONE, Project, plan, ROOT, STATE, story } from "../support/project.ts";
import { Session } from "../support/session.ts";
import { anchorsOf, blocksOf, linksOf, PAGES, spansOf } from "./pages.ts";
import { withCommand } from "./scenes.ts";

const BLOCKS = PAGES.flatMap(blocksOf);
const inLanguage = (...names) => BLOCKS.filter(({ language }) => names.includes(language));
// The tests of examples/ type those in their own folders.
const TYPED = inLanguage("")
  .filter(({ page }) => !page.startsWith("examples/"))
  .flatMap(({ content }) => content.replaceAll("\\\n", "").split("\n"));
const LINES = [...new Set([...TYPED, ...PAGES.flatMap(spansOf)].map((line) => line.trim()))];
/** One with a placeholder such as FILE, or that only names a command or a flag, cannot be typed as it stands. */
const isWhole = (line) => !/ (N|FILE|ID|CMD|PROMPT|NOTE|IDEA)( |$)|\[|^ralph (rollback|run( --\S+)?)$/.test(line);

/** The options page shows a pattern and a misspelling. */
const MADE_UP = ["--x-y", "--max-iteration"];

/** A project with whatever the lines mention. Other programs are stand-ins. */
function anyProject() {
  const project = withCommand(
    new Project({
      "package.json": { scripts: { test: "true" } },
      "PROMPT.md": "Work",
      "bench.js": "console.log(7)",
      "prd.json": plan(story("A")),
      "tasks.md": "- [ ] One\n",
    }),
  );
  const programs = {
    npm: "true",
    pytest: "echo TOTAL 95%",
    "notify-send": "true",
    docker: 'shift 11; exec "$@"',
    gh: `test $1 = repo && echo '{}' || echo '[]'`,
  };
  // It is a link to the real one, which a write would follow.
  rmSync(project.path("../bin/npm"), { force: true });
  for (const [name, body] of Object.entries(programs)) project.write(`../bin/${name}`, `#!/bin/sh\n${body}\n`, 0o755);
  const blocked = "<promise>BLOCKED - enough</promise>";
  for (const name of ["claude", "goose"]) fakeAgent(project, name, `touch work\n${says(blocked)}`);
  project.sh("git init -q --bare ../remote; git remote add origin ../remote; git push -q origin main");
  return project;
}

/** The shell reads the line. One that is only words for Ralph needs no process of its own. */
function type(project, line) {
  if (/[|&;<>]/.test(line)) return project.spawn("sh", ["-c", line]).done;
  const [, ...words] = project.sh(`printf '%s\\n' ${line}`).split("\n");
  return project.ralph(words);
}

const starts = LINES.filter((line) => /^ralph run ./.test(line) && isWhole(line));
test.each(starts)("%s begins its work", async (line) => {
  const project = anyProject();
  const { code, text } = await type(project, line);
  if (line.includes("--detach")) await project.ralph("log", "--follow");
  expect(code === 2, text).toBe(false);
  expect(text, text).toMatch(/Iteration 1|completed/);
});

const others = LINES.filter((line) => /^ralph (?!run|start)\w/.test(line) && isWhole(line));
/** Each of these is one more iteration, which costs much more in a worktree. */
const goesOn = (line) => /^ralph resume(?! --ci)/.test(line);

test.each([
  ["way to resume", others.filter(goesOn), []],
  ["other command", others.filter((line) => !goesOn(line)), ["--worktree"]],
])("each %s is accepted for a run that has stopped", { timeout: 300_000 }, async (_what, lines, flags) => {
  const project = anyProject();
  const agent = project.agent("echo $N > work", "echo '<promise>BLOCKED - enough</promise>'");
  await project.ralph("run", "Work", agent, flags);
  const isLast = (line) => Number(/rollback|cancel|clean/.test(line));
  expect(others.length).toBeGreaterThan(20);
  expect(lines).not.toEqual([]);
  for (const line of lines.toSorted((a, b) => isLast(a) - isLast(b))) {
    const { code, text } = await type(project, line);
    if (line !== "ralph pause") expect(code, `${line}\n${text}`).not.toBe(2);
  }
});

test("each command and flag that is only named exists", async () => {
  const project = new Project();
  const named = [...new Set(LINES.flatMap((line) => /^ralph (\w+)/.exec(line)?.[1] ?? []))];
  const helps = [];
  for (const command of named) helps.push(await project.ralph(command, "--help"));
  expect(named.filter((command, at) => !helps[at].stdout.includes(`ralph ${command}`))).toEqual([]);
  const offered = new Set(["--help", "--version", ...helps.flatMap(({ stdout }) => stdout.match(/--[\w-]+/g))]);
  const ours = LINES.filter((line) => /^(ralph |\/ralph-|--)/.test(line) && !MADE_UP.includes(line));
  const flags = ours.flatMap((line) => line.replace(/"[^"]*"|'[^']*'/g, "").match(/--\w[\w-]*/g) ?? []);
  expect(flags.filter((flag) => !offered.has(flag))).toEqual([]);
});

const slashed = LINES.flatMap((line) => /^\/ralph-loop (.+)/.exec(line)?.[1] ?? []);
test.each(slashed)("/ralph-loop %s starts a loop", async (args) => {
  const project = anyProject();
  const session = new Session(project);
  session.env.RALPH_MOD = JSON.stringify({ session: session.id, usd: 0, line: project.path("../line.json") });
  const { shown } = await session.command("ralph-loop", args);
  expect(await project.status(), shown).toMatchObject({ task: /^"(.*?)"/.exec(args)[1], iteration: 1 });
});

test.each(inLanguage("json", "markdown"))("the plan in $page is worked to its end", async ({ language, content }) => {
  const name = language === "json" ? "prd.json" : "tasks.md";
  const project = new Project({ [name]: content, "package.json": { scripts: { test: "true" } } });
  const { code, text } = await project.ralph("run", "--prd", name, "--yolo", project.agent(`touch $N; ${CLAIM}`));
  expect(code, text).toBe(0);
  expect(/(\d) of \1 stor/.test(text), text).toBe(true);
});

test("the state file is the one that we write, and a session goes on from it", async () => {
  const { page, content } = inLanguage("text").find(({ page }) => page.endsWith("formats.md"));
  const args = spansOf(page)
    .find((span) => span.startsWith("/ralph-loop "))
    .slice("/ralph-loop ".length);
  const id = /session_id: "(.*)"/.exec(content)[1];
  const written = anyProject();
  await new Session(written, id).command("ralph-loop", args);
  const steady = (text) => text.replace(/^(started_at|run_id): .*/gm, "$1");
  expect(steady(written.read(STATE))).toBe(steady(content));

  const copied = anyProject();
  copied.write(STATE, content);
  const session = new Session(copied, id);
  await session.command("ralph-resume");
  expect((await session.stop(DONE)).sent).toContain("Fix token refresh");
});

test.each(PAGES)("the links of %s lead somewhere", (page) => {
  const isBroken = (link) => {
    const [file, anchor] = link.split("#");
    const target = file ? posix.join(posix.dirname(page), file) : page;
    return !existsSync(join(ROOT, target)) || (!!anchor && !anchorsOf(target).includes(anchor));
  };
  expect(linksOf(page).filter((link) => !link.startsWith("https:") && isBroken(link))).toEqual([]);
});
