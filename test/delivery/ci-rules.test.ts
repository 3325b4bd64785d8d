import { describe, expect, test } from "vitest";
import { checksFrom, verdictOn } from "../../src/delivery/ci/checks.ts";
import { endOfLog } from "../../src/delivery/ci/read.ts";
import { addressIn } from "../../src/delivery/github/api.ts";
import { newsIn } from "../../src/delivery/github/comments.ts";
import { visibleText } from "../../src/delivery/github/text.ts";
import { installsAfter } from "../../src/project/package-managers.ts";
import { job, post } from "../support/github.ts";

const workflow = (id, conclusion, more = {}) => ({
  ...job("CI", conclusion),
  id,
  workflow_id: 1,
  event: "push",
  check_suite_id: id,
  ...more,
});
const inRun = (run, id, name, conclusion) => job(name, conclusion, { id, check_suite: { id: run } });

describe("what the checks come to", () => {
  test.each([
    ["a green rerun of a job", { jobs: [inRun(1, 2, "test", "success"), inRun(1, 1, "test", "failure")] }, "passed"],
    [
      "a green rerun of a workflow",
      {
        workflows: [workflow(1, "failure"), workflow(2, "success")],
        jobs: [inRun(1, 1, "old", "failure"), inRun(2, 2, "test", "success")],
      },
      "passed",
    ],
    [
      "one name in two workflows",
      {
        workflows: [workflow(1, "failure"), workflow(2, "success", { workflow_id: 2 })],
        jobs: [inRun(1, 1, "test", "failure"), inRun(2, 2, "test", "success")],
      },
      "failed",
    ],
    [
      "a workflow with jobs to come",
      { workflows: [workflow(1)], jobs: [inRun(1, 1, "build", "success")] },
      "unfinished",
    ],
    ["a broken workflow", { workflows: [workflow(1, "failure")] }, "unfinished"],
    ["a job that waits for approval", { jobs: [job("deploy", undefined, { id: 1, status: "waiting" })] }, "unfinished"],
    ["a conclusion that is new to us", { jobs: [inRun(1, 1, "test", "constructor")] }, "unfinished"],
    ["only skipped jobs", { jobs: [inRun(1, 1, "test", "skipped")] }, "none"],
    ["a job that timed out", { jobs: [inRun(1, 1, "test", "timed_out")] }, "failed"],
    ["another service's status", { statuses: [{ context: "jenkins", state: "error" }] }, "failed"],
    ["Ralph's own workflow run", { workflows: [workflow(77)], jobs: [inRun(77, 1, "ralph")] }, "none"],
  ])("%s", (_what, listed, state) => {
    const checks = checksFrom({ workflows: [], jobs: [], statuses: [], ...listed }, "77");
    expect(verdictOn(checks, [], "after 1m").state).toBe(state);
  });
});

test("a log with no error line ends at its end, in whole lines and with no escapes", () => {
  expect(endOfLog("first line\r\nsecond\r\n\x1b[31mthird\x1b[0m\r\n", 15)).toBe("second\nthird");
});

test.each([
  ["a<!-- b\nc -->d", "ad"],
  ["a <!-- never closed\nb", "a"],
  ["Write `<!-- x -->` there", "Write `<!-- x -->` there"],
  ["```html\n<!-- x -->\n```", "```html\n<!-- x -->\n```"],
  ["<!-- `a` -->b", "b"],
  ["a\u{e0041}b", "ab"],
])("the visible text of %j", (text, visible) => {
  expect(visibleText(text)).toBe(visible);
});

test.each([
  ["https://github.com/acme/shop/issues/12#issuecomment-1", 12],
  [" https://git.example.com/acme/shop.js/issues/3/\n", 3],
  ["Fix https://github.com/acme/shop/issues/12", undefined],
  ["https://github.com/acme/shop/issues/12 and more", undefined],
  ["https://gitlab.com/acme/shop/-/issues/12", undefined],
])("the issue at %j", (text, number) => {
  expect(addressIn(text, "issues")?.number).toBe(number);
});

test("comments that do not fit are not marked as taken", () => {
  const comments = Array.from({ length: 40 }, (_, at) => ({
    ...post("ada", "x".repeat(8000)),
    key: `c${at}`,
    place: "",
  }));
  const { words, left } = newsIn(comments, new Set(["c0"]));
  expect(words.taken).toHaveLength(25);
  expect(words.taken[0]).toBe("c1");
  expect(left).toBe(14);
});

test.each([
  ["a script", "package.json", '{"scripts":{"a":"b"}}', []],
  ["a dependency", "package.json", '{"devDependencies":{"a":"1"}}', [{ folder: ".", command: "pnpm install" }]],
  [
    "one of a workspace",
    "apps/web/package.json",
    '{"dependencies":{"a":"1"}}',
    [{ folder: ".", command: "pnpm install" }],
  ],
  ["a lock", "api/uv.lock", "x", [{ folder: "api", command: "uv sync" }]],
  ["a linter's settings", "pyproject.toml", "[tool.ruff]\nline-length = 9\n", []],
  [
    "a project's list",
    "pyproject.toml",
    '[project]\ndependencies = [\n "a[b]",\n]\n',
    [{ folder: ".", command: "pip install -e ." }],
  ],
])("what to install after a change to %s", (_what, path, after, installs) => {
  const project = { has: (...paths) => paths.includes("pnpm-lock.yaml") };
  expect(installsAfter([{ path, before: "", after }], project)).toEqual(installs);
});
