import { oneLine } from "../common/text.ts";
import { showClock } from "../common/units.ts";
import { left } from "./budget.ts";
import type { Ending } from "./events.ts";
import type { Run } from "./run.ts";

const FIRST_WAIT = 5000;
const LONGEST_WAIT = 5 * 60_000;
/** These waits add up to two hours. */
const MOST_TRIES = 29;

/** Why an agent could not work. Only errors are classified, never replies or tool output. */
export interface Failure {
  cause: "outage" | "login" | "credit" | "model" | "context" | "missing" | "other";
  message: string;
  /** When a usage limit lifts. */
  resetAt?: number;
}

/** The first match wins: limit messages also speak of credit, keys and logins. */
const CAUSES: [Failure["cause"], RegExp][] = [
  ["outage", /usage limit|daily quota|retry in \d/i],
  [
    "credit",
    /\b402\b|billing|credit balance|(insufficient|out of|no|enough)[ _](\w+ )?(credit|quota|funds|balance)|quota exceeded/i,
  ],
  ["outage", /\b429\b|rate.?limit|exhausted|try again later/i],
  ["login", /\b40[13]\b|unauthori[sz]ed|authenticat|api[ _-]?key|auth method|\/login|not logged in|log ?in again/i],
  ["context", /prompt is too long|context[ _](window|length)|maximum context/i],
  ["model", /\b404\b|model.{0,80}(not[ _]found|not exist|not supported)|(unknown|invalid) model|entity was not found/i],
  [
    "outage",
    /\b(408|5\d\d)\b|overloaded|high demand|(server|internal)[ _]error|unavailable|server returned an error|network|connect|timed? ?out|fetch failed|socket|EAI_AGAIN|ENOTFOUND/i,
  ],
];

/** `hint` is a status or an error code that came beside the message. */
export function classify(message: string, now: number, hint = ""): Failure {
  const shown = oneLine(message, 400);
  const text = `${hint} ${shown}`.replace(/https?:\/\/\S+|\S+:\d+\b/g, "");
  const cause = CAUSES.find(([, pattern]) => pattern.test(text))?.[0] ?? "other";
  return { cause, message: shown, resetAt: cause === "outage" ? resetTime(shown, now) : undefined };
}

/** Reads "try again at 6:01 AM", with a date or without, in local time. */
function resetTime(message: string, now: number): number | undefined {
  const [, day, hour, minute = "0", half = ""] =
    /(?:try again at|resets(?: at)?) (\w{3,9} \d\d?\w{0,2}, \d{4},? )?(\d\d?)(?::(\d\d))? ?([AP]M)/i.exec(message) ??
    [];
  if (!hour) return undefined;
  const time = new Date(day ? day.replace(/(?<=\d)(st|nd|rd|th)/, "") : now);
  time.setHours((Number(hour) % 12) + (/p/i.test(half) ? 12 : 0), Number(minute), 0, 0);
  // The seconds are not given, so a time that has just passed is today's.
  if (!day && time.getTime() < now - 10 * 60_000) time.setDate(time.getDate() + 1);
  return time.getTime() || undefined;
}

/** When to try again after an outage, or the ending if waiting is of no use. */
export function retryAt(run: Run, { message, resetAt = 0 }: Failure, now: number): number | Ending {
  const { tries = 0 } = run;
  if (resetAt <= now && tries >= MOST_TRIES) {
    return { status: "failed", reason: `the API still fails after two hours of retries: ${message}` };
  }
  const until = resetAt > now ? resetAt + 1000 : now + Math.min(FIRST_WAIT * 2 ** tries, LONGEST_WAIT);
  if (until - now < left(run, "max_time", now)) return until;
  const reason = `--max-time runs out before the next try, at ${showClock(until)}: ${message}`;
  return { status: "budget", limit: "max_time", reason };
}
