import { readdirSync, readFileSync } from "node:fs";
import { join, posix } from "node:path";
import { expect, test } from "vitest";
import { ROOT } from "./support/project.ts";

const read = (path) => readFileSync(join(ROOT, path), "utf8");

/** From the top down, as the manual lists them. */
const ROOMS = [...read("docs/architecture.md").matchAll(/^\| `([a-z/-]+)` +\|/gm)].map(([, room]) => room);
const SOURCES = readdirSync(join(ROOT, "src"), { recursive: true })
  .map((path) => path.replaceAll("\\", "/"))
  .filter((path) => path.endsWith(".ts"));
const floorOf = (path) => ROOMS.findIndex((room) => path.startsWith(`${room}/`));

test("every source file is in a room, and imports only from that room or a lower one", () => {
  expect(SOURCES.filter((path) => floorOf(path) < 0)).toEqual([]);
  const upwards = SOURCES.flatMap((path) =>
    [...read(`src/${path}`).matchAll(/(?:from |import\()"(\.[^"]+\.ts)"/g)]
      .map(([, target]) => posix.join(posix.dirname(path), target))
      .filter((target) => floorOf(target) < floorOf(path))
      .map((target) => `${path} imports ${target}`),
  );
  expect(upwards).toEqual([]);
});

test("rules, state and options do no I/O", () => {
  const pure = SOURCES.filter((path) => /^(rules|state|options)\//.test(path));
  const impure = /^import (?!type).*"(node:.*|.*\/(git|process)\/.*|.*common\/(files|lines)\.ts)"/m;
  expect(pure.filter((path) => impure.test(read(`src/${path}`)))).toEqual([]);
});

test("import() stands only in the rows of loader tables", () => {
  const lines = SOURCES.flatMap((path) => read(`src/${path}`).split("\n")).filter((line) => line.includes("import("));
  expect(lines.filter((line) => !/^( {2}\w+:|export const \w+ =) \(\) => import\("[^"]+"\)[,;]$/.test(line))).toEqual(
    [],
  );
});

test("an ordinary stop loads no library but those of the state file and the lock", () => {
  const reached = new Set(["drivers/claude-code/handle.ts", "drivers/claude-code/stop.ts", "work/task/work.ts"]);
  for (const path of reached) {
    const imports = path.endsWith(".ts") ? read(`src/${path}`).matchAll(/^import (?!type )[^;]*?"([^"]+)";/gm) : [];
    for (const [, target] of imports)
      reached.add(target.startsWith(".") ? posix.join(posix.dirname(path), target) : target);
  }
  expect([...reached].filter((name) => !/\.ts$|^node:/.test(name)).sort()).toEqual([
    "fastest-levenshtein",
    "gray-matter",
    "parse-duration",
    "proper-lockfile",
    "yaml",
    "zod/mini",
  ]);
});
