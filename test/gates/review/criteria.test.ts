import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { findingsIn, readReview } from "../../../src/gates/review/answer.ts";
import { checkNames } from "../../../src/gates/review/names.ts";
import { boxWordsIn } from "../../../src/plans/markdown/item.ts";
import { fakeAgent, says } from "../../support/fake-agent.ts";
import { DONE } from "../../support/project.ts";
import { Session } from "../../support/session.ts";
import { CHECK, CLAIMS, review, shop } from "./cart.ts";

const replyTo = (name) => readFileSync(join(import.meta.dirname, "replies", `${name}.txt`), "utf8");
const SHIP = "<verdict>SHIP</verdict>";
const answer = (form) => `\`\`\`json\n${JSON.stringify(form)}\n\`\`\`\n${SHIP}`;
const met = (...names) =>
  answer({ criteria: names.map((name, at) => ({ n: at + 1, status: "met", shownBy: [name] })) });

test("a story that is half done goes back with what is not met, and the next review recalls that", async () => {
  const second = met("takes a percentage off", "refuses too much", CHECK);
  const { project, text, request } = await review(CLAIMS["half-done"], [replyTo("half-done"), second]);
  expect(project.prompts[1]).toMatch(/Not met: A percentage over 100 is refused[\s\S]*make that a test/);
  expect(text).toMatch(/The reviewer notes: US-1: checkout\(\) does not use.*earlier attempt/);
  expect(request(1)).not.toContain("append an entry");
  expect(request(2)).toMatch(/# Earlier objections[\s\S]*Not met: A percentage over 100/);
  expect(text).toContain(
    "proved and reviewed: 2 of 3 criteria shown by tests; check by hand: A percentage over 100 is refused.",
  );
  expect((await project.status()).criteria).toMatchObject([
    { story: "US-1", status: "met", shown_by: "takes a percentage off" },
    { status: "met", shown_by: null, unknown_name: "refuses too much" },
    { status: "met", shown_by: CHECK },
  ]);
  const { stdout } = await project.ralph("report", "--markdown");
  expect(stdout).toMatch(
    /\| --- \|\n\| US-1: A percentage over 100 is refused \| said to be met; check by hand \| none: the reviewer named `refuses too much`/,
  );
});

test("a doubt that the task asks for is a changed behaviour, and the grade stays", async () => {
  const { project, text } = await review(CLAIMS["changed-behaviour"], [replyTo("changed-behaviour")]);
  expect(text).toContain(
    "completed: reviewed, with a changed behaviour: 1 of 2 criteria shown by tests; check by hand: The basket page",
  );
  expect(text).toMatch(/Changed behaviour: the agent changed `test\/cart.test.js`.*The reviewer finds it asked for/);
  expect(text).toContain("The reviewer notes: ");
  expect(text).not.toContain("Doubt:");
  expect(await project.status()).toMatchObject({ proof: "doubted", doubts: [{ kind: "replay" }] });
});

test("with no criteria the reviewer lists them, and a report says what failed on the old code", async () => {
  const junit = ["--verify", "node --test --test-reporter=junit > r.xml", "--junit", "r.xml"];
  const { project } = await review(CLAIMS["no-criteria"], [replyTo("no-criteria")], ...junit);
  const { criteria } = await project.status();
  expect(criteria[0]).toMatchObject({ story: null, shown_by: "counts the items", failed_on_old_code: true });
});

test.each(["1", "2"])("a plan is reviewed as a whole, and REVISE is its last story (--parallel %s)", async (lanes) => {
  const replies = [SHIP, SHIP, replyTo("not-joined-up"), SHIP];
  const { project, code, request } = await review(CLAIMS["not-joined-up"], replies, "--parallel", lanes);
  expect(code).toBe(0);
  expect(request(3)).toMatch(/Judge the whole[\s\S]*checkout\(\) in cart.js returns/);
  expect(project.prompts.at(-1)).toMatch(/Your story: FINAL-CHECKS[\s\S]*checkout/);
  expect(request(4)).toMatch(/# Earlier objections[\s\S]*checkout[\s\S]*\+export function discounted/);
  expect(project.has("../aside/claude-5")).toBe(false);
});

test("a criterion that is not met outweighs SHIP", async () => {
  const { project } = await review(CLAIMS["half-done"], [answer({ criteria: [{ n: 2, status: "Not met" }] }), SHIP]);
  expect(project.prompts[1]).toContain("review by claude: REVISE\n- Not met: A percentage over 100 is refused");
});

test("with no reviewer, criteria are listed as not checked, until they are rolled back", async () => {
  const { project, args } = shop(CLAIMS["half-done"]);
  const { text } = await project.ralph("run", args, "--verify", CHECK);
  expect(text).toContain("3 criteria were not checked one by one. To have that, add --reviewer claude");
  expect((await project.ralph("report", "--markdown")).stdout).toContain(
    "| US-1: An empty cart costs 0 | not checked one by one |",
  );
  await project.ralph("rollback", "0");
  expect((await project.status()).criteria).toEqual([]);
});

test("a session's claim is reviewed too", async () => {
  const { project } = shop(CLAIMS["no-criteria"]);
  fakeAgent(project, "claude", says(replyTo("no-criteria")));
  const session = new Session(project);
  await session.command("ralph-loop", `Add count --verify "${CHECK}" --reviewer claude`);
  project.sh(CLAIMS["no-criteria"].work[0]);
  expect((await session.stop(DONE)).shown).toMatch(/proved and reviewed: \d of \d criteri\w+ shown by tests/);
});

test.each([
  ["with no fence", 'Fine.\n{"criteria": [{"n": 2, "status": "met"}]}', "unreviewed met"],
  [
    "with a trailing comma and prose after",
    '```\n{"criteria": [{"status": "cannot_tell"},]}\n```\nSee {a}.',
    "cannot tell unreviewed",
  ],
  [
    "with a name that is no list",
    '```json\n{"criteria": [{"n": "1", "status": "unmet", "shownBy": "a"}]}\n```',
    "not met unreviewed",
  ],
  [
    "with a block of code in a string",
    '```json\n{"notes": ["```{}```"], "criteria": [{"status": "met"}]}\n```',
    "met unreviewed",
  ],
  ["of the wrong shape", '{"criteria": 3, "notes": null}', "unreviewed unreviewed"],
  ["with a verdict alone", "", "unreviewed unreviewed"],
])("an answer %s", (_what, reply, statuses) => {
  const read = readReview(`${reply}\n${SHIP}`, "The request");
  expect(read.verdict).toBe("SHIP");
  expect(
    findingsIn(read, ["a", "b"])
      .map(({ status }) => status)
      .join(" "),
  ).toBe(statuses);
});

test.each([
  ["`npm test`", "npm test"],
  ["test/cart.test.js > cart > adds up", "adds up"],
  ["test/cart.test.js: adds up", "adds up"],
  ["adds up (test/cart.test.js)", "adds up"],
  ["tests/test_cart.py::TestCart::test_empty", "test_empty"],
  ["tests/test_cart.py::TestBasket::test_empty", undefined],
  ["never adds up", undefined],
  ["test/cart.test.js", undefined],
  ["npm run lint", undefined],
  ["%s", undefined],
])("the name %j is %j", (name, shownBy) => {
  const declared = [
    { title: "adds up", around: 'describe("cart")' },
    { title: "test_empty", around: "class TestCart" },
  ];
  const known = { checks: ["npm test"], declared };
  expect(checkNames({ text: "", status: "met", names: [name] }, known).shownBy).toBe(shownBy);
});

test.each(["\n", "\r\n"])("a task's boxes are its criteria, with the lines that they wrap onto (%j)", (end) => {
  const task = [
    "Do it",
    "",
    "- [ ] One, and",
    "      more",
    "- [x] Two",
    "- [-] Dropped",
    "- Plain",
    "```",
    "- [ ] Code",
    "```",
  ];
  expect(boxWordsIn(task.join(end))).toEqual(["One, and more", "Two"]);
});
