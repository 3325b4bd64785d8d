import { spawn } from "node:child_process";
import { symlinkSync } from "node:fs";
import { join } from "node:path";
import { setImmediate } from "node:timers/promises";
import { expect, test } from "vitest";
import { readText } from "../../src/common/files.ts";
import { STATE } from "../support/project.ts";
import { Machine, native, WINDOWS } from "./machine.ts";

test("the hook runs a loop to its end, however the project's folder is spelt", async () => {
  const machine = new Machine({ "check.js": 'process.exit(+!require("fs").existsSync("made"))' });
  const args = 'Make it --completion-promise DONE --verify "node check.js"';
  const started = await machine.hook("UserPromptExpansion", { command_name: "ralph:ralph-loop", command_args: args });
  expect(started.hookSpecificOutput.additionalContext).toContain("Make it");
  const respelt = native(machine.dir).replace(/^[A-Z]:/, (drive) => drive.toLowerCase());
  const claim = () => machine.hook("Stop", { last_assistant_message: "<promise>DONE</promise>" }, respelt);
  expect((await claim()).reason).toContain("node check.js: failed");
  machine.write("made", "");
  expect((await claim()).systemMessage).toContain("completed: proved");
  expect(machine.has(STATE)).toBe(false);
});

test.each([
  ["as typed there", () => (WINDOWS ? "test\\deep\\*.js" : "test/deep/*.js")],
  ["whole", (machine) => native(machine.path("test")).replace(/^[A-Z]:/, (drive) => drive.toLowerCase())],
  // Wine does not tell a link from a folder.
  ...(process.env.WINE_NODE ? [] : [["through a link", (machine) => machine.path("../link/test/**")]]),
])("--protect takes a path %s, and minds no .DS_Store", async (_how, glob) => {
  const machine = new Machine({ "test/deep/a.js": "real", "test/.DS_Store": "" });
  symlinkSync(machine.dir, machine.path("../link"), "junction");
  const agent = machine.agent(
    'for (const name of ["deep/a.js", ".DS_Store"]) fs.writeFileSync("test/" + name, "new");',
  );
  const { code, text } = await machine.ralph("run", "Work", agent, "--protect", glob(machine));
  expect(code).toBe(1);
  expect(text).toContain("protected files: test/deep/a.js was changed\n");
});

test("a file that another program holds for a moment is tried again", async () => {
  const machine = new Machine();
  machine.tamper(`let calls = 0;
    for (const name of ["renameSync", "readFileSync", "rmSync", "appendFileSync"]) {
      const real = fs[name];
      fs[name] = (path, ...rest) => {
        if (!/local\\.md|journal/.test(path) || ++calls % 2 === 0) return real(path, ...rest);
        throw Object.assign(new Error("held"), { code: calls % 4 === 1 ? "EPERM" : "EBUSY" });
      };
    }`);
  const { code, text } = await machine.ralph("run", "Work", machine.agent());
  expect(code, text).toBe(0);
  expect(machine.has(STATE), text).toBe(false);
});

test("a file that goes while it is being read counts as missing", async () => {
  const { dir } = new Machine({ state: "text" });
  const shuttle = `for (let round = 0; round < 3000; round++) try {
    fs.renameSync("state", "away"); fs.renameSync("away", "state") } catch {}`;
  const mover = spawn(process.execPath, ["-e", shuttle], { cwd: dir });
  const seen = new Set();
  while (mover.exitCode === null) {
    for (let round = 0; round < 100; round++) seen.add(readText(join(dir, "state"), 100)?.text ?? "missing");
    await setImmediate();
  }
  expect(["text", "missing"]).toEqual(expect.arrayContaining([...seen]));
});
