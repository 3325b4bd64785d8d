// A small shop, and four claims on it for a reviewer to judge.
import { fakeAgent, says } from "../../support/fake-agent.ts";
import { CLAIM, Project, plan, story } from "../../support/project.ts";
import { append, QUICK_RUNNER, withQuickRunner, write } from "../../support/proof.ts";

const HEAD = 'import assert from "node:assert";\nimport test from "node:test";\nimport * as cart from "../cart.js";\n';
const testOf = (name, body) => `test("${name}", () => {\n  ${body};\n});`;
const TOTAL = "export function total(prices) {\n  return prices.reduce((sum, price) => sum + price, 0);\n}";
const SUMS = testOf("sums the prices", "assert.equal(cart.total([1.25, 2]), 3.25)");
const DISCOUNT = [
  append("cart.js", "export function discounted(prices, percent) {\n  return total(prices) * (1 - percent / 100);\n}"),
  write(
    "test/discount.test.js",
    HEAD + testOf("takes a percentage off", "assert.equal(cart.discounted([200], 50), 100)"),
  ),
].join("; ");
const COUNT = [
  append("cart.js", "export function count(prices) {\n  return prices.length;\n}"),
  write("test/count.test.js", HEAD + testOf("counts the items", "assert.equal(cart.count([1, 2]), 2)")),
].join("; ");
const ROUNDING = [
  write("cart.js", TOTAL.replace(/return (.*);/, "return Math.round($1);")),
  write("test/cart.test.js", HEAD + SUMS.replace("3.25", "3")),
].join("; ");

export const CHECK = QUICK_RUNNER;
const CRITERIA = ["A percentage is taken off the total", "A percentage over 100 is refused", "An empty cart costs 0"];
const BOXES = "- [ ] total() rounds to whole units\n- [ ] The basket page looks right: verify in a browser";

export const CLAIMS = {
  "half-done": {
    stories: [story("US-1", { title: "Add discounts", acceptanceCriteria: CRITERIA })],
    work: [DISCOUNT, "true"],
  },
  "changed-behaviour": {
    task: `Round the cart's total\n\n${BOXES}`,
    work: [ROUNDING, "echo The task asks for rounding."],
  },
  "no-criteria": { task: "Add count(prices) to cart.js, which gives the number of items", work: [COUNT] },
  "not-joined-up": {
    description: "checkout() in cart.js returns the number of items and the discounted total",
    stories: [
      story("US-1", { title: "Add discounted()", acceptanceCriteria: [] }),
      story("US-2", { title: "Add count()", dependsOn: ["US-1"], acceptanceCriteria: [] }),
    ],
    work: [DISCOUNT, COUNT, "true"],
  },
};

export function shop({ stories, description, task, work }) {
  const project = new Project({
    "package.json": { type: "module" },
    "cart.js": `${TOTAL}\nexport function checkout(prices) {\n  return { total: total(prices) };\n}\n`.replace(
      task ? /export function checkout[\s\S]*/ : "§",
      "",
    ),
    "test/cart.test.js": `${HEAD}${SUMS}\n`,
    ...(stories && { "prd.json": { ...plan(...stories), description } }),
  });
  const args = [stories ? ["--prd", "prd.json"] : task, project.agent(...work.map((each) => `${each}; ${CLAIM}`))];
  return { project: withQuickRunner(project), args: args.flat() };
}

/** The reviewer gives these replies in turn. `request(n)` is what it was asked. */
export async function review(claim, replies, ...flags) {
  const { project, args } = shop(claim);
  fakeAgent(project, "claude", ...replies.map((reply) => says(reply)));
  const check = flags.includes("--verify") ? [] : ["--verify", CHECK];
  const result = await project.ralph("run", args, check, "--reviewer", "claude", "--max-iterations", "4", ...flags);
  return { project, ...result, request: (number) => project.read(`../aside/claude-${number}`) };
}
