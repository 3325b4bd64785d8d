// Node copies its whole process to start a program, which adds half to the cost of a git command. A small shell does
// not, so a resident process has shells start Ralph's own git commands. Agents, checks and commits start as they always do.
const childProcess = require("node:child_process");
const { EventEmitter } = require("node:events");
const fs = require("node:fs");
const { join } = require("node:path");

const quote = (word) => `'${word.replaceAll("'", "'\\''")}'`;
const idle = [];

/** It leads a group of its own, so Ralph ends a command that hangs as it does any other. */
class Launcher {
  shell = childProcess.spawn("/bin/sh", { env: {}, cwd: "/", detached: true, stdio: ["pipe", "pipe", "ignore"] });

  constructor() {
    for (const handle of [this.shell, this.shell.stdin]) handle.unref();
    this.shell.stdout.on("data", (code) => {
      this.shell.stdout.unref();
      idle.push(this);
      this.onExit(Number(code), null);
    });
    this.shell.stdout.on("end", () => this.onExit(null, "SIGTERM"));
  }

  /** Returns as much of a child process as Ralph uses. The command begins when its input ends. */
  start(file, args, { cwd, env }, folder) {
    const [input, output, errors] = ["in", "out", "err"].map((name) => join(folder, `${this.shell.pid}.${name}`));
    const variables = Object.entries(env)
      .filter(([, value]) => value !== undefined)
      .map(([name, value]) => `${name}=${quote(value)}`);
    const command = [...variables, ...[file, ...args].map(quote)].join(" ");
    const begin = (bytes) => {
      if (bytes) fs.writeFileSync(input, bytes);
      const streams = `<${quote(bytes ? input : "/dev/null")} >${quote(output)} 2>${quote(errors)}`;
      this.shell.stdout.ref();
      this.shell.stdin.write(`{ cd ${quote(cwd)} && ${command}; } ${streams}; echo $?\n`);
    };
    const child = Object.assign(new EventEmitter(), {
      pid: this.shell.pid,
      stdin: { on: () => ({ end: begin }) },
      stdout: new EventEmitter(),
      stderr: new EventEmitter(),
    });
    this.onExit = (code, signal) => {
      child.stdout.emit("data", fs.readFileSync(output));
      child.stderr.emit("data", fs.readFileSync(errors));
      child.emit("exit", code, signal);
      child.emit("close");
    };
    return child;
  }
}

/** What stands in for node:child_process. `folder` is for the commands' standard files. */
exports.withLaunchers = (folder) => ({
  ...childProcess,
  spawn(file, args, options) {
    const isOwnGit = options?.argv0 === "git" && args[0] === "-c";
    if (!isOwnGit) return childProcess.spawn(file, args, options);
    return (idle.pop() ?? new Launcher()).start(file, args, options, folder);
  },
});
