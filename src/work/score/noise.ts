import { rounded } from "./reading.ts";

/** With the one reading that comes first, that makes 11 runs. */
const PAIRS = 5;
/** Student's t for 8 degrees of freedom, one-sided, at 5%. */
const CRITICAL_T = 1.86;

export type Side = "candidate" | "best";

/** In turns, so that a machine that warms up or slows down favours neither. */
export const TURNS: Side[] = Array.from({ length: PAIRS }, (_, at): Side[] =>
  at % 2 ? ["best", "candidate"] : ["candidate", "best"],
).flat();

/** Whether fresh readings bear a gain out. `gain` is by their means. */
export function isRealGain(gain: number, readings: Record<Side, number[]>): boolean {
  const error = Math.hypot(spreadOf(readings.candidate), spreadOf(readings.best)) / Math.sqrt(PAIRS);
  return gain > CRITICAL_T * error;
}

/** A gain of two standard deviations is kept nine times in ten. */
export function smallestGain(readings: number[]): number {
  return rounded(2 * spreadOf(readings), 2);
}

/** Of readings that differ, to the digits that can mean anything. */
export function meanOf(readings: number[]): number {
  return new Set(readings).size > 1 ? rounded(exactMean(readings), 8) : (readings[0] ?? 0);
}

function exactMean(readings: number[]): number {
  return readings.reduce((sum, each) => sum + each, 0) / readings.length;
}

function spreadOf(readings: number[]): number {
  const mean = exactMean(readings);
  return Math.sqrt(readings.reduce((sum, each) => sum + (each - mean) ** 2, 0) / (readings.length - 1));
}
