import { askAgents } from "../../agents/ask.ts";
import { agentFrom } from "../../agents/roster.ts";
import { writeAtomic } from "../../common/files.ts";
import { clip, oneLine, plain } from "../../common/text.ts";
import { limitReached } from "../../rules/budget.ts";
import { Halt } from "../../state/events.ts";
import { followUpIn } from "../../state/follow-up.ts";
import { doubtKey } from "../../state/proof.ts";
import type { Review } from "../../state/review.ts";
import { objectionsIn } from "../../state/review.ts";
import type { Checkout } from "../../store/checkout.ts";
import { changedBetween, takeSnapshot } from "../../workspace/checkpoints/take.ts";
import { logPath } from "../../workspace/commands/job.ts";
import type { Gate, Round } from "../gate.ts";
import type { ReviewerAnswer } from "./answer.ts";
import { findingsIn, readReview } from "./answer.ts";
import { checkNames, knownTests } from "./names.ts";
import { doubtsToRule, requestFor } from "./request.ts";

const MOST_NOTES = 10;
const MAKE_A_TEST = "Where an objection gives an input and a wrong result, first make that a test.";

export const gate: Gate = {
  async *confirm(checkout, round) {
    const { submission, results, earlier = [] } = round;
    if (!submission || earlier.some(({ kind, ok }) => kind === "review" && ok)) return;
    const began = Date.now();
    const { reviewer = "" } = checkout.settings;
    const story = submission.wholeSince ? undefined : (checkout.lane.story ?? followUpIn(checkout))?.id;
    const request = await requestFor(checkout, submission, results, objectionsIn(checkout.loop.events(), story));
    const answer = await ask(checkout, reviewer, request);
    const review = await reviewFrom(checkout, round, answer);
    checkout.record({ type: "review", story, ...review });

    const log = logPath(checkout, "review");
    writeAtomic(log, answer.reply, { durable: false });
    const { ok, objections } = review;
    const detail = ok
      ? clip(answer.words, 6000)
      : [objections, answer.objections.length && MAKE_A_TEST].filter(Boolean).join("\n");
    yield {
      kind: "review",
      name: nameOf(reviewer),
      ok,
      summary: ok ? "SHIP" : "REVISE",
      detail,
      log,
      ms: Date.now() - began,
    };
  },
};

/** Asks a fresh, read-only agent, until it gives a verdict. */
async function ask(checkout: Checkout, reviewer: string, request: string): Promise<ReviewerAnswer & { reply: string }> {
  const name = nameOf(reviewer);
  let trouble = "";
  checkout.notice(`Asking ${reviewer} for a review`);
  for (const prompt of [request, `${request}\n\nYour last reply had no verdict. It must have one.`]) {
    const before = await takeSnapshot(checkout);
    const turn = await askAgents(checkout, [agentFrom(reviewer)], { prompt, reviewer: true });
    if (changedBetween(before, await takeSnapshot(checkout))) {
      const undo = before.tree ? `; ralph rollback ${checkout.lane.iteration} undoes that` : "";
      return pause(checkout, name, `the reviewer changed files, so its verdict is void${undo}`);
    }
    const answer = readReview(turn.reply, prompt);
    if (answer.verdict && !turn.error) return { ...answer, reply: plain(turn.reply) };
    trouble = turn.error ? ` (${oneLine(turn.error)})` : "";
    const spent = limitReached(checkout.run, checkout.lane, Date.now());
    if (spent?.status === "budget") throw new Halt(spent);
  }
  return pause(checkout, name, `the reviewer gave no verdict, twice${trouble}`);
}

/** Anything but a clear SHIP, with no criterion unmet, is no pass. */
async function reviewFrom(checkout: Checkout, round: Round, answer: ReviewerAnswer): Promise<Review> {
  const { criteria: given = [], wholeSince } = round.submission ?? {};
  const findings = findingsIn(answer, given);
  const known = findings.some(({ names }) => names.length)
    ? await knownTests(checkout, round)
    : { checks: [], declared: [] };
  const unmet = findings.filter(({ status }) => status === "not met").map(({ text }) => `Not met: ${text}`);
  const ok = answer.verdict === "SHIP" && !unmet.length;
  const doubts = doubtsToRule(checkout);
  const rulings = answer.doubts.flatMap(({ n, askedFor, why = "" }, at) => {
    const doubt = doubts[(n ?? at + 1) - 1];
    return doubt ? { doubt: doubtKey(doubt), askedFor, why: oneLine(why, 600) } : [];
  });
  const points = [...unmet, ...answer.objections].map((point) => `- ${point}`);
  return {
    ok,
    criteria: wholeSince ? [] : findings.map((finding) => checkNames(finding, known)),
    rulings,
    notes: [...(ok ? answer.objections : []), ...answer.notes]
      .filter((note) => note.trim())
      .slice(0, MOST_NOTES)
      .map((note) => oneLine(note, 600)),
    objections: ok
      ? undefined
      : clip([...points, answer.objections.length ? "" : answer.words].join("\n").trim(), 6000),
    whole: !!wholeSince || undefined,
  };
}

function nameOf(reviewer: string): string {
  return `review by ${reviewer}`;
}

function pause(checkout: Checkout, name: string, reason: string): never {
  checkout.record({ type: "gate", kind: "review", name, ok: false, summary: "no valid verdict" });
  throw new Halt({ status: "paused", reason });
}
