import assert from "node:assert/strict";
import { join } from "node:path";
import { sortChange } from "../../src/gates/judge/sort.ts";
import { doubtsInDiff } from "../../src/gates/proof/diff.ts";
import { CLAIM, Project, RALPH, ROOT } from "../../test/support/project.ts";
import { write } from "../../test/support/proof.ts";
import { median, node, race, ratio } from "./measure.ts";

const javascript = (runner: string) => {
  const head = `import assert from "node:assert";\nimport { test } from "${runner}";\nimport * as lib from "../lib.js";\n`;
  const slow = `${head}test("is slow", { timeout: 9000 }, () => new Promise((done) => setTimeout(done, 6000)));\n`;
  return {
    files: { "package.json": { type: "module" }, "lib.js": "export const one = 1;\n", "test/old.test.js": slow },
    work: [
      write("lib.js", "export const one = 1;\nexport const twice = (a) => a * 2;"),
      write("test/new.test.js", `${head}test("doubles", () => assert.equal(lib.twice(2), 4));`),
    ],
  };
};

const RUNNERS = {
  "node --test": javascript("node:test"),
  "vitest run": javascript("vitest"),
  "python3 -m pytest": {
    files: { "lib.py": "ONE = 1\n", "test_old.py": "import time\n\ndef test_slow():\n    time.sleep(6)\n" },
    work: [
      write("lib.py", "ONE = 1\n\ndef twice(a):\n    return a * 2"),
      write("test_new.py", "import lib\n\ndef test_doubles():\n    assert lib.twice(2) == 4"),
    ],
  },
};

/** Old tests of 6 s, and a quick new one. */
export async function claims(): Promise<void> {
  for (const [check, { files, work }] of Object.entries(RUNNERS)) {
    const [wholes, owns]: [number[], number[]] = [[], []];
    for (let round = 0; round < 3; round++) {
      const project = new Project({ ".gitignore": "node_modules\n__pycache__\n.pytest_cache\n", ...files });
      project.env.PATH += `:${join(ROOT, "node_modules/.bin")}`;
      project.sh(`mkdir node_modules; ln -s "${join(ROOT, "node_modules/vitest")}" node_modules/vitest`);
      node(project, [RALPH, "run", "Work", ...project.agent([...work, CLAIM].join("; ")), "--verify", check]);
      assert.equal((await project.status()).proof, "proved");
      const [own, proof] = (await project.events("gate")).slice(-2);
      owns.push(own.ms);
      wholes.push(own.ms + Date.parse(proof.at) - Date.parse(own.at));
    }
    ratio(`a claim / its check, under ${check}`, [median(wholes), median(owns)], { most: 1.8 });
  }
}

export async function doubts(): Promise<void> {
  const generated = (count: number, seed: string) =>
    Array.from(
      { length: count },
      (_, at) => `it("${seed} ${at}", () => {\n  expect(${seed}(${at})).toBe(${at});\n});\n`,
    );
  const regenerated = (count: number) => [
    {
      path: "a.test.js",
      before: { text: generated(count, "old").join("") },
      after: { text: generated(count, "new").join("") },
    },
  ];
  const replaced = (count: number) =>
    Array.from({ length: count / 10 }, (_, at) => [
      { path: `test/old${at}_test.sh`, before: { text: `grep -q old${at} file` } },
      { path: `test/new${at}_test.sh`, after: { text: `grep -q new${at} file` } },
    ]).flat();
  for (const [what, filesOf] of Object.entries({ "regenerated tests": regenerated, "replaced scripts": replaced })) {
    const judging = (count: number) => {
      const { files } = sortChange({ top: "/none", folder: "", files: filesOf(count) }, [], []);
      return () => assert.ok(doubtsInDiff(files).length);
    };
    ratio(`doubts in eight times the ${what}`, await race(3, judging(16_000), judging(2000)), { most: 16 });
  }
}
