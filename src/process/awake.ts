import { spawn } from "node:child_process";
import { which } from "./which.ts";

/** Keeps the machine awake where a program for that is installed, until this process ends or it is told to stop. */
export function keepAwake(): () => void {
  const reason = ["--who=Ralph", "--why=A loop is running"];
  // Each holds until its input closes. Over ssh, systemd may allow only the second.
  const commands = which("caffeinate")
    ? [["caffeinate", "-is", "cat"]]
    : ["idle:sleep", "idle"].map((what) => ["systemd-inhibit", `--what=${what}`, ...reason, "cat"]);
  let release = () => {};
  const tryNext = () => {
    const [program = "", ...args] = commands.shift() ?? [];
    const file = program && which(program);
    if (!file) return;
    const child = spawn(file, args, { stdio: ["pipe", "ignore", "ignore"], detached: true });
    child.on("error", () => {}).once("exit", (code) => code && tryNext());
    child.unref();
    release = () => child.stdin.destroy();
  };
  tryNext();
  return () => {
    commands.length = 0;
    release();
  };
}
