import type { EventOf } from "../../state/events.ts";
import type { Attempt, Climb } from "../../state/score.ts";
import { rounded } from "./reading.ts";

export function showScore(value: number, { unit, isNoisy }: Pick<Climb, "unit" | "isNoisy">): string {
  const shown = isNoisy && Math.abs(value) < 1e4 ? rounded(value, 4) : isNoisy ? Math.round(value) : value;
  return `${shown}${unit.length > 1 ? " " : ""}${unit}`;
}

export function showReading({ score = 0, unit }: EventOf<"attempt">): string {
  return showScore(score, { unit, isNoisy: String(score).length > 7 && !Number.isInteger(score) });
}

export function showClimb(climb: Climb): string {
  return `${showScore(climb.start, climb)} → ${showScore(climb.bestScore, climb)}`;
}

export function outcomeOfAttempt({ summit, isUndone, isRolledBack, why }: Attempt): string {
  if (summit && isRolledBack) return `${why}, but rolled back`;
  return summit ? `kept: ${why}` : isUndone ? `undone: ${why}` : why;
}
