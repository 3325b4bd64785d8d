// Starting Node and compiling Ralph is a third of what a command costs, so a few processes run the commands in turn.
import { spawn } from "node:child_process";
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";

const PROGRAM = fileURLToPath(new URL("resident-process.cjs", import.meta.url));
/** The less memory a process holds, the sooner it starts git. */
const SMALL = ["--single-threaded", "--max-semi-space-size=2"];
const ENV = { MALLOC_ARENA_MAX: "1", MALLOC_MMAP_THRESHOLD_: "131072" };

const idle = [];

class Resident {
  child = spawn(process.execPath, [...SMALL, PROGRAM], { env: ENV, stdio: ["ignore", "ignore", "ignore", "pipe"] });
  channel = this.child.stdio[3].on("error", () => {});

  /** Resolves to the exit code. A command may also end the whole process, or be killed. */
  run(request) {
    return new Promise((resolve) => {
      this.child.once("exit", resolve);
      this.channel.once("data", (code) => {
        this.child.off("exit", resolve);
        idle.push(this);
        resolve(Number(code));
      });
      this.channel.write(`${JSON.stringify(request)}\n`);
    });
  }
}

/** Starts an entry point of dist/. Await `done` for { code, stdout, stderr, text }. `within` is a scratch folder. */
export function startInResident(file, args, { input, env, cwd, within }) {
  const streams = mkdtempSync(join(within, "streams-"));
  writeFileSync(join(streams, "stdin"), input);
  const resident = idle.pop() ?? new Resident();
  let isRunning = true;
  const done = resident.run({ file, args: args.map(String), cwd, env, streams }).then((code) => {
    isRunning = false;
    const [stdout, stderr] = ["stdout", "stderr"].map((name) => readFileSync(join(streams, name), "utf8"));
    rmSync(streams, { recursive: true });
    return { code, stdout, stderr, text: stdout + stderr };
  });
  return { done, kill: () => isRunning && resident.child.kill() };
}
