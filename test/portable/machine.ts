// These tests use nothing but Node, so that they run on any system. With WINE_NODE, that Node is the one for Windows.
import { spawn } from "node:child_process";
import * as fs from "node:fs";
import { dirname, join } from "node:path";
import { HOOK, onCleanUp, Project, RALPH } from "../support/project.ts";

const { WINE_NODE, WINE_BASH, WINEPREFIX, PATH } = process.env;
export const WINDOWS = !!WINE_NODE || process.platform === "win32";

/** A path as the Node under test writes it. */
export const native = (path) => (WINE_NODE ? `Z:${path.replaceAll("/", "\\")}` : path);

export class Machine extends Project {
  constructor(files) {
    super(files, { git: false });
    this.calls = 0;
    if (WINE_NODE) {
      const WINEPATH = [this.bin, dirname(WINE_NODE)].map(native).join(";");
      this.env = { PATH, WINEPREFIX, WINEPATH, WINEDEBUG: "-all", HOME: this.home, LANG: "C.UTF-8" };
    } else if (WINDOWS) {
      const { SystemRoot, ComSpec, PATHEXT, ProgramFiles } = process.env;
      const own = { USERPROFILE: this.home, LOCALAPPDATA: this.home, TEMP: this.temp };
      this.env = { PATH: `${this.bin};${PATH}`, SystemRoot, ComSpec, PATHEXT, ProgramFiles, ...own };
    }
  }

  withGitBash() {
    if (WINE_BASH) this.env.CLAUDE_CODE_GIT_BASH_PATH = native(WINE_BASH);
    return this;
  }

  /** Through files, since Wine's Node cannot use a pipe of ours. */
  node(args, { input = "", env } = {}) {
    const [stdin, stdout] = ["in", "out"].map((name) => join(this.aside, `${name}-${++this.calls}`));
    fs.writeFileSync(stdin, input);
    const stdio = [fs.openSync(stdin, "r"), fs.openSync(stdout, "a")];
    const [file, ...lead] = WINE_NODE ? ["wine", WINE_NODE] : [process.execPath];
    const child = spawn(file, [...lead, ...args], {
      cwd: this.dir,
      env: { ...this.env, ...env },
      stdio: [...stdio, stdio[1]],
    });
    for (const fd of stdio) fs.closeSync(fd);
    onCleanUp(() => child.kill());
    const read = () => (fs.existsSync(stdout) ? fs.readFileSync(stdout, "utf8") : "");
    return new Promise((done) => child.on("close", (code) => done({ code, stdout: read(), text: read() })));
  }

  ralph(...args) {
    return this.node([...(this.preload ?? []), native(RALPH), ...args.flat()]);
  }

  /** From the Node under test, whose paths and processes may not be ours. */
  async runs() {
    return JSON.parse((await this.ralph("status", "--json")).stdout);
  }

  async hook(event, payload, dir = native(this.dir)) {
    const input = JSON.stringify({ hook_event_name: event, session_id: "s", cwd: dir, ...payload });
    return JSON.parse((await this.node([native(HOOK)], { input, env: { CLAUDE_PROJECT_DIR: dir } })).stdout || "{}");
  }

  /** Runs some JavaScript in ralph's own process, before it starts. */
  tamper(code) {
    this.write("../aside/tamper.cjs", `const fs = require("node:fs");\n${code}`);
    this.preload = ["--require", native(this.path("../aside/tamper.cjs"))];
  }

  /** An agent in JavaScript, which then claims. */
  agent(code = "") {
    this.write("agent.cjs", `const fs = require("node:fs");\n${code}\nconsole.log("<promise>COMPLETE</promise>");`);
    return ["--agent-command", "node agent.cjs", "--proof", "off", "--max-iterations", "1"];
  }

  /** A program on PATH, as npm installs one. */
  install(name, code) {
    this.write(`../bin/lib/${name}.js`, `const fs = require("node:fs");\n${code}`);
    if (WINDOWS) this.write(`../bin/${name}.cmd`, `@ECHO off\r\nSET dp0=%~dp0\r\nnode "%dp0%\\lib\\${name}.js" %*\r\n`);
    else this.write(`../bin/${name}`, `#!/bin/sh\nexec node '${this.bin}/lib/${name}.js' "$@"\n`, 0o755);
  }
}

/** As on macOS. */
export const WITHOUT_PROC = `for (const name of ["existsSync", "readFileSync", "readdirSync"]) {
  const real = fs[name];
  fs[name] = (path, ...rest) => real(String(path).startsWith("/proc") ? "/no-proc" : path, ...rest);
}`;
