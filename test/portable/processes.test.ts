import { setTimeout as sleep } from "node:timers/promises";
import { expect, test } from "vitest";
import { until } from "../support/project.ts";
import { Machine, WINDOWS, WITHOUT_PROC } from "./machine.ts";

/** Ids differ under Wine, so a process shows that it lives by writing. It gives up by itself in the end. */
const TICK = `require("fs").writeFileSync("ticks", "");
  setInterval(() => require("fs").appendFileSync("ticks", "."), 30); setTimeout(process.exit, 30_000);`;

async function isTicking(machine) {
  const before = machine.read("ticks");
  await sleep(400);
  return machine.read("ticks") !== before;
}

test.each(
  [
    ["", ""],
    [", with no /proc", WITHOUT_PROC],
    [
      ", when processes cannot be listed",
      `${WITHOUT_PROC}\nprocess.env.PATH = require("path").dirname(process.execPath);`,
    ],
  ].slice(0, WINDOWS ? 1 : 3),
)("a timeout ends the agent%s", async (_where, tampering) => {
  const machine = new Machine();
  machine.tamper(tampering);
  const { code, text } = await machine.ralph("run", "Work", machine.agent(TICK), "--timeout", "3s");
  expect(code).toBe(1);
  expect(text).toContain("timed out");
  expect(await isTicking(machine)).toBe(false);
});

test("what an agent leaves running is ended", async () => {
  const machine = new Machine({ "tick.js": TICK });
  machine.tamper(WITHOUT_PROC);
  machine.install(
    "claude",
    `require("child_process").spawn(process.execPath, ["tick.js"], { detached: ${WINDOWS}, stdio: "ignore" }).unref();
    while (!fs.existsSync("ticks"));
    console.log(JSON.stringify({ type: "result", result: "<promise>COMPLETE</promise>" }));`,
  );
  const { text } = await machine.ralph("run", "Work");
  expect(text).toContain("Ended what the agent left");
  expect(await isTicking(machine)).toBe(false);
});

test("a crash of ours leaves no agent running", async () => {
  const machine = new Machine();
  machine.tamper('setInterval(() => { if (fs.existsSync("ticks")) throw new Error("A fault"); }, 50).unref();');
  expect((await machine.ralph("run", "Work", machine.agent(TICK))).text).toContain("A fault");
  await until(async () => !(await isTicking(machine)), "the agent to end", 5000);
});

test("with no /proc, a process that has the runner's old id is not taken for it", async () => {
  const machine = new Machine();
  machine.tamper(WITHOUT_PROC);
  await machine.ralph("run", "Work", machine.agent('fs.cpSync(".claude", "as-it-was", { recursive: true });'));
  // The run as it was, from before a restart, with the id of the process that looks at it.
  machine.tamper(`fs.rmSync(".claude", { recursive: true }); fs.renameSync("as-it-was", ".claude");
    const run = ".claude/ralph/runs/" + fs.readdirSync(".claude/ralph/runs")[0];
    fs.rmSync(run + "/pulse", { force: true });
    const events = fs.readFileSync(run + "/journal.jsonl", "utf8").replace(/"at":"\\d+/g, '"at":"2001');
    fs.writeFileSync(run + "/journal.jsonl", events.replace(/"pid":\\d+/, '"pid":' + process.pid).replace(/"born":"/, "$&old "));
    ${WITHOUT_PROC}`);
  expect(await machine.status()).toMatchObject({ status: "paused", reason: "its runner is gone" });
});
