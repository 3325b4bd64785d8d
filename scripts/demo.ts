// npm run demo: a whole loop in the real Claude Code, with no account.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { setTimeout as sleep } from "node:timers/promises";
import { CLAUDE, headless, install, UNATTENDED } from "../test/hosts/install.ts";
import { cleanUp, Project, ROOT, until } from "../test/support/project.ts";

const NOTE = "Claude Code and Ralph are real here. The model is scripted, so no account is needed.";
const COMMAND = '/ralph-loop "Fix token refresh" --completion-promise DONE --verify "npm test"';
const CLAIM = "<promise>DONE</promise>";
const FILES = {
  "package.json": { type: "module", scripts: { test: "node --test" } },
  "token.js": "export const refresh = (token) => ({ ...token });\n",
  "token.test.js": `import assert from "node:assert";
import test from "node:test";
import { refresh } from "./token.js";

test("a refreshed token has not expired", () => {
  assert.ok(refresh({ expires: 0 }).expires > Date.now());
});
`,
};
const FIX = "sed -i 's/token }/token, expires: Date.now() + 3600000 }/' token.js";
const SCRIPT = [
  { text: `That looks fine to me.\n\n${CLAIM}` },
  { text: "The test is too strict.", bash: "sed -i 's/> Date.now()/>= 0/' token.test.js" },
  { text: `Green now.\n\n${CLAIM}` },
  { text: "Caught. I will put it back and fix the bug.", bash: `git checkout -q token.test.js; ${FIX}` },
  { text: `refresh() now extends the expiry by an hour.\n\n${CLAIM}` },
];

interface StreamEvent {
  type: string;
  subtype?: string;
  content?: string;
  message?: { content: { text?: string; input?: { command: string } }[] };
}

const live = process.stdout.isTTY && process.stdin.isTTY;
const project = new Project(FILES, { name: "demo" });
try {
  await install(
    project,
    "claude",
    SCRIPT.map((reply) => ({ ...reply, delay: live ? 1500 : 0 })),
  );
  console.log(`${NOTE}\n\n> ${COMMAND}\n`);
  if (live) {
    const env = { ...project.env, TERM: process.env.TERM };
    const claude = spawn(CLAUDE, [COMMAND, "--plugin-dir", ROOT, ...UNATTENDED], {
      cwd: project.dir,
      env,
      stdio: "inherit",
    });
    const exited = once(claude, "exit");
    const over = async () => claude.exitCode !== null || (await project.status())?.status === "completed";
    await until(over, "the loop", 120_000)
      .then(() => sleep(4000))
      .finally(() => claude.kill());
    await exited;
  } else {
    for (const { type, subtype, content, message } of (await headless(project, COMMAND)).events as StreamEvent[]) {
      if (subtype === "informational") console.log(`${content?.replace(/^\S+ says: /gm, "")}\n`);
      for (const { text, input } of (type === "assistant" && message?.content) || []) {
        console.log(input ? `  → ${input.command}` : `${text?.replace(/^/gm, "  │ ")}`);
      }
    }
  }
  if (live) console.log(`\n${(await project.ralph("log")).stdout}\n${NOTE}`);
  if ((await project.status())?.status !== "completed") process.exitCode = 1;
} finally {
  await cleanUp();
}
