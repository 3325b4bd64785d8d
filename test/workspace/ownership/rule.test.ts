import { expect, test } from "vitest";
import { ownershipBy } from "../../../src/workspace/ownership/rule.ts";

const ownership = ownershipBy(
  {
    ignored: ["build/", "local.cfg"],
    theirs: ["scratch.txt"],
    tracked: [".env.test", "build/keep.txt", "stamp.txt"],
    generated: ["junit.xml"],
    written: { "check.log": "as left", "stamp.txt": "as left", "data.json": "rewritten since", "cloned/": undefined },
  },
  { isNote: (path) => path === "progress.txt", stampOf: () => "as left" },
);

test.each([
  ["src/app.js", "work", false],
  [".env.test", "work", false],
  ["build/keep.txt", "work", false],
  ["data.json", "work", false],
  [".env.example", "work", false],
  ["test/fixtures/server.key", "work", false],
  ["id_maker.py", "work", false],
  ["progress.txt", "notes", false],
  ["build/out", "user", true],
  ["scratch.txt", "user", true],
  ["api/prod.env", "secret", true],
  ["config/master.key", "secret", true],
  ["junit.xml", "output", true],
  ["check.log", "output", true],
  ["cloned", "output", true],
  ["stamp.txt", "output", false],
])("%s belongs to: %s", (path, owner, isWithheld) => {
  expect(ownership.of(path)).toBe(owner);
  expect(ownership.isWithheld(path)).toBe(isWithheld);
});
