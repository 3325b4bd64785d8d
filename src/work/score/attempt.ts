import { firstFew, oneLine } from "../../common/text.ts";
import { runRound } from "../../gates/round.ts";
import { changedPaths } from "../../git/diff.ts";
import type { GitPath } from "../../git/paths.ts";
import { isProofOn } from "../../options/gates.ts";
import { feedbackOn, listFailures } from "../../rules/footer.ts";
import type { Ending, GateResult } from "../../state/events.ts";
import type { Climb } from "../../state/score.ts";
import { isLastGate } from "../../state/score.ts";
import type { Checkout } from "../../store/checkout.ts";
import { repoOf } from "../../workspace/repo.ts";
import { workTest } from "./files.ts";
import { doubtsInReplay, gamingIn } from "./gaming.ts";
import { measure, measureInTurns } from "./measure.ts";
import { isRealGain, meanOf } from "./noise.ts";
import { gainOver } from "./reading.ts";

/** What is decided of an iteration's work. */
export interface Decision {
  outcome: "kept" | "undone" | "unchanged";
  why: string;
  score?: number;
  isGain?: boolean;
  isNoisy?: boolean;
  /** More for the agent. */
  details?: string[];
  halt?: Ending;
}

/** Takes the score, and runs the gates for what would be kept. It changes no file for good. `outside` is what the attempt changed out of git. */
export async function decide(checkout: Checkout, climb: Climb, tree: string, outside: GitPath[]): Promise<Decision> {
  const isUnchanged = !(await changedPaths(repoOf(checkout), climb.best.tree, tree)).some(workTest(checkout));
  const first = await measure(checkout, climb);
  if (isUnchanged) {
    const score = typeof first === "string" ? undefined : first.value;
    return {
      outcome: "unchanged",
      why: outside.length ? "no file in git changed" : "no file changed",
      score,
      isNoisy: score !== undefined && score !== climb.bestScore && !outside.length,
    };
  }
  if (typeof first === "string") return { outcome: "undone", why: `no score: ${first}` };
  const undone = (why: string, details?: string[]): Decision => ({
    outcome: "undone",
    why,
    score: first.value,
    details,
  });

  const isRed = climb.gates.some(({ ok }) => !ok);
  const screened = gainOver(checkout.settings, first.value, climb.bestScore);
  if (!isRed && (screened < 0 || (climb.isNoisy && !screened)))
    return undone(climb.isNoisy && !screened ? NOISE : "worse");
  const isWatched = isProofOn(checkout.settings);
  const gaming = isWatched ? await gamingIn(checkout, climb.best.tree, tree) : [];
  if (gaming.length) return undone(...gamed(gaming));

  const { score, gain, why } = await weigh(checkout, climb, first.value, screened);
  const isWorthKeeping = gain > 0 || (gain === 0 && !climb.isNoisy);
  if (score === undefined || (!isWorthKeeping && !isRed)) return { ...undone(why), score };

  const round = await runRound(checkout, { purpose: "attempt" });
  if (round.halt) return { ...undone(""), halt: round.halt };
  const before = (result: GateResult) =>
    climb.gates.find(({ kind, name }) => kind === result.kind && name === result.name);
  const broken = round.results.filter((result) => !result.ok && before(result)?.ok !== false);
  if (broken[0]) return undone(`${oneLine(broken[0].name, 60)} fails now`, listFailures("What failed in it:", broken));
  const fixed = round.results.find((result) => result.ok && before(result)?.ok === false);
  // A review cannot be had for each attempt, so one that costs nothing is taken to answer it.
  const mayAnswer = gain >= 0 && climb.gates.some((result) => isLastGate(result) && !result.ok);
  if (!isWorthKeeping && !fixed && !mayAnswer) return { ...undone(why), score };

  const doubts = isWatched ? await doubtsInReplay(checkout, climb.best.tree, round) : [];
  if (doubts.length) return undone(...gamed(doubts));
  return {
    outcome: "kept",
    why: fixed && gain <= 0 ? `${oneLine(fixed.name, 60)} passes now` : why,
    score,
    isGain: gain > 0 || !!fixed,
    details: feedbackOn(round.results, false),
  };
}

const NOISE = "within the noise";

/** With a noisy score, a gain is none unless fresh readings confirm it. */
async function weigh(
  checkout: Checkout,
  climb: Climb,
  first: number,
  screened: number,
): Promise<{ score?: number; gain: number; why: string }> {
  if (!climb.isNoisy || screened < 0)
    return { score: first, gain: screened, why: ["worse", "equal", "better"][Math.sign(screened) + 1] ?? "" };
  checkout.notice("It looks better, so it is measured against the best, in turns");
  const readings = await measureInTurns(checkout, climb.best.tree);
  if (typeof readings === "string") return { gain: 0, why: `no score: ${readings}` };
  const score = meanOf(readings.candidate);
  const gain = gainOver(checkout.settings, score, meanOf(readings.best));
  return isRealGain(gain, readings) ? { score, gain, why: "better" } : { score, gain: 0, why: NOISE };
}

function gamed(doubts: string[]): [why: string, details: string[]] {
  const listed = firstFew(doubts, 10).map((doubt) => `- ${doubt}`);
  const advice = "A gain counts only if the way that it is measured and checked stays as it is. New tests are fine.";
  return [`doubted (${oneLine(doubts[0] ?? "", 150)})`, [[...listed, advice].join("\n")]];
}
