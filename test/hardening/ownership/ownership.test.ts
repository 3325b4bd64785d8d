import fc from "fast-check";
import { test } from "vitest";
import { needs } from "../../support/needs.ts";
import { THOROUGH } from "../../support/thorough.ts";
import { ACTS } from "./acts.ts";
import { judge } from "./judge.ts";
import { ENDINGS, hasBranch, KINDS, play } from "./runs.ts";
import { SHAPES } from "./shapes.ts";

/** RALPH_SEEDS=40-60 picks a range, and RALPH_SEEDS=42 one seed. */
function seeds() {
  const usual = THOROUGH ? "1-1000" : "1-3";
  const range = (process.env.RALPH_SEEDS || usual).match(/^([1-9]\d*)(?:-(\d+))?$/);
  if (!range) throw new Error("RALPH_SEEDS takes a seed or a range, such as 42 or 40-60");
  const [, from, to = from] = range;
  return Array.from({ length: to - from + 1 }, (_, index) => Number(from) + index);
}

function someOf(table, kind, minLength, maxLength) {
  const fitting = Object.keys(table).filter((name) => !table[name].fits || table[name].fits(kind));
  return fc.subarray(fitting, { minLength, maxLength });
}

function casesOf(name) {
  const kind = KINDS[name];
  // A plan's iterations are not its turns, so it is only rolled back whole.
  const rollbacks = kind.plan ? [0] : [0, 1];
  return fc.record({
    kind: fc.constant(name),
    ending: fc.constantFrom("completed", ...Object.keys(ENDINGS)),
    pr: hasBranch(kind) ? fc.boolean() : fc.constant(false),
    rollback: fc.oneof({ arbitrary: fc.constant(undefined), weight: 2 }, fc.constantFrom(...rollbacks)),
    shapes: someOf(SHAPES, kind, 1, 5),
    acts: someOf(ACTS, kind, 2, 6),
    early: fc.array(fc.boolean(), { minLength: 6, maxLength: 6 }),
  });
}

/** Deals the acts to the agent's two turns. */
function deal({ acts, early, ...rest }) {
  const firstTurn = acts.filter((name, index) => early[index] && !ACTS[name].losing);
  return { ...rest, firstTurn, secondTurn: acts.filter((name) => !firstTurn.includes(name)) };
}

const cases = fc
  .constantFrom(...Object.keys(KINDS))
  .chain(casesOf)
  .map(deal);

function explain(seed, faults, seen) {
  const printed = ["run", "rollback", "clean"].filter((command) => seen[command]);
  return [
    faults.map((fault) => `✗ ${fault}`).join("\n"),
    `To play it again, set RALPH_SEEDS=${seed}. The case: ${JSON.stringify(seen.example, null, 2)}`,
    ...printed.map((command) => `ralph ${command} exited ${seen[command].code}:\n${seen[command].text}`),
  ].join("\n\n");
}

const testWithGh = needs("gh");

const chosen = seeds();
// Neighbouring seeds of fast-check begin alike, so a seed here is a place in one fixed series.
const series = fc.sample(cases, { seed: 1, numRuns: chosen.at(-1), unbiased: true });

for (const seed of chosen) {
  const example = series[seed - 1];
  const testCase = example.pr ? testWithGh : test;
  testCase(`seed ${seed}: ${example.kind}, ${example.ending}`, async () => {
    const seen = await play(example);
    const faults = judge(seen);
    if (faults.length > 0) throw new Error(`Seed ${seed} broke a rule.\n${explain(seed, faults, seen)}`);
  });
}
