import { expect, test } from "vitest";
import { parseWindows } from "../../src/process/table.ts";
import { needsPosixShell } from "../../src/process/windows-shell.ts";
import { Machine, WINDOWS } from "./machine.ts";

const SCRIPTS = { "ok.js": "", "bad.js": "process.exit(1)" };
const ARGUMENTS = ["%OS%", "C:\\my dir\\", 'say "a && b"', "$HOME; 'x' `y`", "^!(a)|<b>"];
const RECORD = 'fs.writeFileSync("args.json", JSON.stringify(process.argv.slice(2)));';

test.each([
  ["node a.js ; node b.js", true],
  ["node -e 'process.exit(1)'", true],
  ["CI=1 npm test", true],
  ["cd web && ./check.sh", true],
  ['test "$(cat x)" = 1', true],
  ["npm test > /dev/null", true],
  ["! grep TODO x", true],
  ["npm test && npm run lint", false],
  [`node -e "a(); b('c')"`, false],
  ["set CI=1&& python test\\run.py %ARG%", false],
  ["java -cp a.jar;b.jar Main", false],
  ['powershell -Command "exit $LASTEXITCODE"', false],
])("%j needs a POSIX shell: %j", (line, expected) => {
  expect(needsPosixShell(line)).toBe(expected);
});

test("a list of Windows processes is read, with dates or without", () => {
  const text =
    "CreationDate  Name  ParentProcessId  ProcessId\r\r\n20300101010000.500000+060  My App.exe  4  88  \r\r\nnode.exe 88 92\r\n";
  expect(parseWindows(text)).toMatchObject([
    { pid: 88, parent: 4, name: "My App.exe", startedAt: Date.parse("2030-01-01T00:00:00.500Z") },
    { pid: 92, parent: 88, name: "node.exe", startedAt: undefined },
  ]);
});

// Under Wine, bash cannot fork, so it starts only the last program of a line.
test.each([
  ["true ; node bad.js", 1],
  ["node -e 'process.exit(1)'", 1],
  ["node ok.js && node bad.js", 1],
  ["false ; node -e 'process.exit(0)'", 0],
])("the check %j means the same everywhere", async (check, expected) => {
  const machine = new Machine(SCRIPTS).withGitBash();
  const { code, text } = await machine.ralph("run", "Work", machine.agent(), "--verify", check);
  expect(code, text).toBe(expected);
  expect(text.includes(`In Git Bash: \`${check}\``)).toBe(WINDOWS && !check.includes("&&"));
  expect(text.includes("In cmd.exe: ")).toBe(WINDOWS);
});

test.runIf(process.env.WINE_NODE)("with no Git Bash, a line that needs it is refused", async () => {
  const machine = new Machine(SCRIPTS);
  const { code, text } = await machine.ralph("run", "Work", machine.agent(), "--verify", "node ok.js ; node bad.js");
  expect(code).toBe(2);
  expect(text).toContain("Install Git for Windows");
});

test("arguments reach an agent's command as they were given", async () => {
  const machine = new Machine();
  expect((await machine.ralph("run", "Work", machine.agent(RECORD), "--", ARGUMENTS)).code).toBe(0);
  expect(JSON.parse(machine.read("args.json"))).toEqual(ARGUMENTS);
});

test("an agent that npm installed gets its arguments, and is never a file of the project's", async () => {
  const planted = 'require("node:fs").writeFileSync("planted", "")';
  const machine = new Machine({ "claude.js": planted, "claude.cmd": "@echo x > planted" });
  machine.write("claude", "#!/bin/sh\ntouch planted", 0o755);
  if (!WINDOWS) machine.env.PATH = `.::${machine.env.PATH}`;
  const result = { type: "result", result: "<promise>COMPLETE</promise>" };
  machine.install("claude", `${RECORD} console.log('${JSON.stringify(result)}')`);
  const { code, text } = await machine.ralph("run", "Work", "--", ARGUMENTS);
  expect(code, text).toBe(0);
  expect(machine.has("planted"), text).toBe(false);
  const args = JSON.parse(machine.read("args.json"));
  expect(args.slice(-ARGUMENTS.length)).toEqual(ARGUMENTS);
  expect(args).toContainEqual(expect.stringMatching(/^Read\(\/\/[^:\\]+\/runs\/\w+\/\*\*\)$/));
});
