import { oneLine } from "../common/text.ts";
import { showMoment } from "../common/units.ts";
import { left } from "../rules/budget.ts";
import type { Ending } from "../state/events.ts";
import type { Run } from "../state/run.ts";
import { resetTime } from "./reset-time.ts";

const FIRST_WAIT = 5000;
const LONGEST_WAIT = 5 * 60_000;
/** These waits add up to two hours. */
const MOST_TRIES = 29;
const LONGEST_MESSAGE = 20_000;

/** Why an agent could not work. Only errors are classified, never replies or tool output. */
export interface Failure {
  cause: "outage" | "login" | "access" | "credit" | "model" | "context" | "filter" | "missing" | "other";
  message: string;
  /** When a usage limit lifts. */
  resetAt?: number;
}

/** An error's code says more than its words. A 400 or a 429 alone says too little. */
const CODES: [Failure["cause"], RegExp][] = [
  ["access", /\boauth_org_not_allowed\b|\b(disabled|suspended|revoked|blocked) by (your|an?|the) (\w+ )?(admin|org)/i],
  ["credit", /\b(billing_error|insufficient_quota)\b/],
  ["login", /\bauthentication_failed\b/],
  ["model", /\bmodel_not_found\b/],
  ["outage", /\b(RESOURCE_EXHAUSTED|server_error|server_is_overloaded|overloaded_error)\b/],
];

/** The first match wins: limit messages also speak of credit, keys and logins. */
const WORDS: [Failure["cause"], RegExp][] = [
  ["outage", /usage limit|hit your [\w -]{0,20}limit|daily quota|retry in \d|quota will reset/i],
  ["filter", /content[ _](filter|policy|management policy)|usage polic/i],
  [
    "credit",
    /\b402\b|billing|credit balance|(insufficient|out of|no|enough)[ _](\w+ )?(credit|quota|funds|balance)|quota exceeded|spend cap/i,
  ],
  ["outage", /\b429\b|rate.?limit|exhausted|try again later/i],
  ["login", /\b40[13]\b|unauthori[sz]ed|authenticat|api[ _-]?key|auth method|\/login|not logged in|log ?in again/i],
  ["context", /prompt is too long|context[ _](window|length)|maximum context/i],
  ["model", /\b404\b|model.{0,80}(not[ _]found|not exist|not supported)|(unknown|invalid) model|entity was not found/i],
  [
    "outage",
    /\b(408|5\d\d)\b|overloaded|high demand|at capacity|(server|internal)[ _]error|unavailable|server returned an error|network|connect|timed? ?out|fetch failed|socket|EAI_AGAIN|ENOTFOUND/i,
  ],
];

/** `hint` is a status or an error code that came beside the message. */
export function classify(message: string, now: number, hint = ""): Failure {
  const whole = oneLine(message, LONGEST_MESSAGE);
  const words = whole.split(" ").filter((word) => !/https?:\/\/|^[\w.-]+:\d+\b/.test(word));
  const text = [hint, ...words].join(" ");
  // What names the time at which it lifts is worth a wait, whatever its words.
  const resetAt = resetTime(whole, now);
  const cause = resetAt ? "outage" : ([...CODES, ...WORDS].find(([, pattern]) => pattern.test(text))?.[0] ?? "other");
  return { cause, message: oneLine(message, 400), resetAt };
}

/** When to try again after an outage, or the ending if waiting is of no use. */
export function retryAt(run: Run, { message, resetAt = 0 }: Failure, now: number): number | Ending {
  const { tries = 0 } = run;
  if (resetAt <= now && tries >= MOST_TRIES) {
    return { status: "failed", reason: `the API still fails after two hours of retries: ${message}` };
  }
  const until = resetAt > now ? resetAt + 1000 : now + Math.min(FIRST_WAIT * 2 ** tries, LONGEST_WAIT);
  if (until - now < left(run, "max_time", now)) return until;
  const reason = `--max-time runs out before the next try, at ${showMoment(until, now)}: ${message}`;
  return { status: "budget", limit: "max_time", reason };
}
