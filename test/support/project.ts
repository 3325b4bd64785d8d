import { execFileSync, spawn } from "node:child_process";
import * as fs from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { fileURLToPath } from "node:url";
import { startInResident } from "./resident.ts";

export const ROOT = fileURLToPath(new URL("../..", import.meta.url)).replace(/[\\/]$/, "");
export const RALPH = join(ROOT, "dist/ralph.cjs");
export const HOOK = join(ROOT, "dist/hook.cjs");
export const STATE = ".claude/ralph-loop.local.md";
export const DONE = "<promise>COMPLETE</promise>";
export const CLAIM = `echo '${DONE}'`;
export const CODE_CACHE = "../home/.cache/ralph";

const GIT_CONFIG = `[user]
name = Test
email = test@example.com
[init]
defaultBranch = main
[gc]
auto = 0
[maintenance]
auto = false
`;

/** With these, Ralph starts itself again, changes its own command line, or asks whether an ended run's process lives. */
const NEEDS_OWN_PROCESS = /^--(detach|holdout|ci)(=|$)/;

const cleanups = [];

export function onCleanUp(action) {
  cleanups.unshift(action);
}

export async function cleanUp() {
  for (const action of cleanups.splice(0)) await action();
}

export async function until(check, what = String(check), timeout = 30_000) {
  for (const deadline = Date.now() + timeout; Date.now() < deadline; await sleep(40)) {
    const value = await check();
    if (value) return value;
  }
  throw new Error(`Gave up waiting for ${typeof what === "function" ? what() : what}`);
}

export function alive(pid) {
  try {
    return !/\) Z /.test(fs.readFileSync(`/proc/${Number(pid)}/stat`, "utf8"));
  } catch {
    return false;
  }
}

/** Gives this process just these variables, and returns what puts the old ones back. */
export function useEnvironment(variables) {
  const before = { ...process.env };
  for (const name of Object.keys(before)) delete process.env[name];
  Object.assign(process.env, variables);
  return () => void useEnvironment(before);
}

/** Cheaper than a copy, for files that are replaced and never written into. */
function linkFiles(from, to) {
  fs.mkdirSync(to, { recursive: true });
  for (const entry of fs.readdirSync(from, { withFileTypes: true }))
    if (entry.isFile()) fs.symlinkSync(join(from, entry.name), join(to, entry.name));
}

/** A real folder and repository, with a scratch HOME and an environment built from nothing. */
export class Project {
  constructor(files = {}, { git = true, name = "my project" } = {}) {
    this.base = fs.realpathSync(fs.mkdtempSync(join(process.env.RALPH_TEST_MEMORY ?? tmpdir(), "ralph-test-")));
    onCleanUp(() => fs.rmSync(this.base, { recursive: true, force: true, maxRetries: 10 }));
    [this.dir, this.home, this.bin, this.aside, this.temp] = [name, "home", "bin", "aside", "tmp"].map((each) => {
      fs.mkdirSync(join(this.base, each));
      return join(this.base, each);
    });
    if (process.platform !== "win32") {
      fs.symlinkSync(process.execPath, join(this.bin, "node"));
      const npm = join(dirname(process.execPath), "npm");
      if (fs.existsSync(npm)) fs.symlinkSync(npm, join(this.bin, "npm"));
      // No test should ask the machine to stay awake.
      this.write("../bin/systemd-inhibit", "#!/bin/sh\n", 0o755);
    }
    this.env = {
      PATH: `${this.bin}:/usr/bin:/bin`,
      HOME: this.home,
      TMPDIR: this.temp,
      // LANG would have every shell and git load a dozen files of the locale.
      LC_CTYPE: "C.UTF-8",
      GIT_CONFIG_NOSYSTEM: "1",
      ASIDE: this.aside,
    };
    this.sharesProcesses = !!process.env.RALPH_TEST_RESIDENT;
    if (process.env.RALPH_TEST_CODE_CACHE) linkFiles(process.env.RALPH_TEST_CODE_CACHE, this.path(CODE_CACHE));
    this.write("../home/.gitconfig", GIT_CONFIG);
    this.write("../home/.npmrc", "update-notifier=false\n");
    for (const [path, content] of Object.entries({ "README.md": "Hello\n", ...files })) this.write(path, content);
    if (git) this.sh("git init -q && git add -A && git commit -qm first");
  }

  /** A path in the project; one that begins with ../ is beside it, among home, bin and aside. */
  path(name) {
    return name.startsWith("../") ? join(this.base, name.slice(3)) : join(this.dir, name);
  }

  write(name, content, mode) {
    fs.mkdirSync(dirname(this.path(name)), { recursive: true });
    const text =
      typeof content === "string" || Buffer.isBuffer(content) ? content : `${JSON.stringify(content, null, 2)}\n`;
    fs.writeFileSync(this.path(name), text, { mode });
  }

  read(name) {
    return fs.readFileSync(this.path(name), "utf8");
  }

  has(name) {
    return fs.existsSync(this.path(name));
  }

  edit(name, from, to) {
    const before = this.read(name);
    if (before === before.replace(from, to)) throw new Error(`${from} is not in ${name}:\n${before}`);
    this.write(name, before.replace(from, to));
  }

  sh(line) {
    return execFileSync("/bin/sh", ["-c", line], {
      cwd: this.dir,
      env: this.env,
      encoding: "utf8",
      stdio: "pipe",
    }).trim();
  }

  /** Starts a program. Await `done` for { code, stdout, stderr, text }. */
  spawn(file, args, { input = "", env, cwd = this.dir } = {}) {
    const child = spawn(file, args, { cwd, env: { ...this.env, ...env } });
    const output = { stdout: "", stderr: "" };
    for (const name of ["stdout", "stderr"])
      child[name].setEncoding("utf8").on("data", (text) => (output[name] += text));
    child.on("error", (error) => (output.stderr += error.message));
    child.stdin.on("error", () => {}).end(input);
    const done = new Promise((resolve) =>
      child.on("close", (code) => resolve({ code, ...output, text: output.stdout + output.stderr })),
    );
    onCleanUp(() => child.kill() && Promise.race([done, sleep(5000)]));
    return Object.assign(child, { done, output });
  }

  /** Runs an entry point of dist/ to its end, in a resident process where it can. */
  run(file, args, { input = "", env } = {}) {
    if (!this.sharesProcesses || args.some((word) => NEEDS_OWN_PROCESS.test(word)))
      return this.spawn(process.execPath, [file, ...args], { input, env }).done;
    const options = { input, env: { ...this.env, ...env }, cwd: this.dir, within: this.base };
    const { done, kill } = startInResident(file, args, options);
    onCleanUp(() => kill() && Promise.race([done, sleep(5000)]));
    return done;
  }

  /** Ralph in a process of its own, which a test can watch and signal. */
  start(...args) {
    return this.spawn(process.execPath, [RALPH, ...args.flat()]);
  }

  ralph(...args) {
    return this.run(RALPH, args.flat());
  }

  /** What `ralph status --json` prints. It is read in this process, since starting one is most of the cost. */
  async runs() {
    const { statusJson } = await import("../../src/views/status.ts");
    return this.asJson(() => statusJson(this.dir));
  }

  async status() {
    return (await this.runs())[0];
  }

  /** What `ralph log --json` prints. */
  async events(type) {
    const { findRun } = await import("../../src/store/find.ts");
    return this.asJson(() => {
      const events = [];
      findRun(this.dir).journal.replay((event) => events.push(event));
      return events.filter((event) => !type || event.type === type);
    });
  }

  /** Calls Ralph's code with the project's environment, and returns the result as JSON would carry it. */
  asJson(read) {
    const restore = useEnvironment(this.env);
    try {
      return JSON.parse(JSON.stringify(read()));
    } finally {
      restore();
    }
  }

  /** A real executable as the agent. Call N runs the Nth shell step, the last repeating; $STORY is its story. */
  agent(...steps) {
    const cases = steps.map((step, at) => `${at === steps.length - 1 ? "*" : at + 1})\n${step}\n;;`).join("\n");
    const findStory = `STORY=$(sed -n 's/^Your story: \\([^ ]*\\) .*/\\1/p' "$ASIDE/call-$N/prompt")`;
    const script = `#!/bin/sh
N=1; while test -d "$ASIDE/call-$N" || ! mkdir "$ASIDE/call-$N" 2>/dev/null; do N=$((N + 1)); done
cat > "$ASIDE/call-$N/prompt"
${cases.includes("STORY") ? findStory : ""}
case $N in\n${cases}\nesac\n`;
    this.write("../bin/agent", script, 0o755);
    return ["--agent-command", "agent"];
  }

  /** What the agent was sent, call by call. */
  get prompts() {
    const calls = fs.readdirSync(this.aside).filter((name) => name.startsWith("call-"));
    return calls
      .map((_, at) => `../aside/call-${at + 1}/prompt`)
      .map((path) => (this.has(path) ? this.read(path) : ""));
  }
}

export function story(id, more = {}) {
  return { id, title: `Title of ${id}`, acceptanceCriteria: [`${id} is there`], priority: 1, passes: false, ...more };
}

export function plan(...userStories) {
  return { project: "Demo", branchName: "ralph/demo", description: "A demo", userStories };
}
