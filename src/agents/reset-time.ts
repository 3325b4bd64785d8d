// When a usage limit lifts, by the words of the error.

import { orUndefined } from "../common/errors.ts";
import { milliseconds } from "../common/units.ts";

const DELAY = /(?:(?:retry|try again) in|resets? (?:after|in)) ((?:\d[\d.]{0,20}(?:ms|[dhms]) ?){1,5})(?![a-z])/i;
const CLOCK =
  /(?:try again at|resets?(?: at| on)?) (?:(mon|tue|wed|thu|fri|sat|sun)[a-z]{0,6},?(?: at)? )?(?:([a-z]{3})[a-z]{0,6} (\d\d?)[a-z]{0,2}(?:, (\d{4}))?,?(?: at)? )?(\d\d?)(?=:\d\d| ?[AP]M)(?::(\d\d))?(?: ?([AP])M)?(?: \(([\w/+-]+)\)| (UTC))?/i;
const STAMP =
  /(?:try again at|resets?(?: at| on)?) (\d{4}-\d\d-\d\d[T ]\d\d:\d\d(?::[\d.]+)?(?:Z| UTC|[+-]\d\d:\d\d)?)/i;
const WEEKDAYS = "sun mon tue wed thu fri sat".split(" ");
const MONTHS = "jan feb mar apr may jun jul aug sep oct nov dec".split(" ");
/** The seconds are not given, so a time that has just passed is not tomorrow's. */
const JUST_PASSED_MS = 10 * 60_000;

export function resetTime(message: string, now: number): number | undefined {
  // A zone that this Node does not know throws.
  return (
    afterDelay(message, now) ??
    (Date.parse(STAMP.exec(message)?.[1] ?? "") || undefined) ??
    orUndefined(() => byClock(message, now))
  );
}

/** Reads "retry in 15.2s" and "reset after 4h28m20s". */
function afterDelay(message: string, now: number): number | undefined {
  const delay = milliseconds(DELAY.exec(message)?.[1]);
  return delay ? now + Math.ceil(delay) : undefined;
}

/** Reads "try again at 6:01 AM", "resets Mon 18:00" and "resets Dec 26, 3:45pm (Europe/Berlin)". With no zone, it is local time. */
function byClock(message: string, now: number): number | undefined {
  const [, weekday, monthName, day, year, hour, minute = "0", half, named, zone = named] = CLOCK.exec(message) ?? [];
  const month = MONTHS.indexOf(monthName?.toLowerCase() ?? "");
  if (!hour || (monthName && month < 0)) return undefined;
  const hours = half ? (Number(hour) % 12) + (/p/i.test(half) ? 12 : 0) : Number(hour);
  const at = (...date: [number, number, number]) => instantOf(Date.UTC(...date, hours, Number(minute)), zone);
  if (year) return at(Number(year), month, Number(day));
  const today = new Date(wallTime(now, zone));
  const toWeekday = (WEEKDAYS.indexOf(weekday?.toLowerCase() ?? "") - today.getUTCDay() + 7) % 7;
  const candidates = (weekday && !monthName ? [toWeekday, toWeekday + 7] : [0, 1]).map((ahead) =>
    monthName
      ? at(today.getUTCFullYear() + ahead, month, Number(day))
      : at(today.getUTCFullYear(), today.getUTCMonth(), today.getUTCDate() + ahead),
  );
  // A date that is a little behind us is stale, and not next year's.
  const earliest = now - (monthName ? 180 * 86_400_000 : JUST_PASSED_MS);
  return candidates.find((time) => time >= earliest);
}

/** What a clock in that zone shows, written as if it were UTC. */
function wallTime(instant: number, timeZone?: string): number {
  return Date.parse(`${new Date(instant).toLocaleString("en-US", { timeZone, hourCycle: "h23" })} UTC`);
}

/** The offset is taken twice, since summer time may begin between the guess and the answer. */
function instantOf(wall: number, zone?: string): number {
  const correct = (guess: number) => guess + wall - wallTime(guess, zone);
  return correct(correct(wall));
}
