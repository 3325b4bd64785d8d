import { oneLine } from "../../common/text.ts";
import type { Settings } from "../../options/table.ts";
import type { ScoreTerms } from "../../state/score.ts";

/** What a score's command printed, as far as it matters. */
export interface ScoreOutput {
  code: number | null;
  /** The first METRIC line, the last line that is not blank, and how many of those there were. */
  metric?: string;
  last?: string;
  lines: number;
}

export interface Score {
  value: number;
  /** Such as ms or %. */
  unit: string;
  /** The line that it was taken from. */
  line: string;
}

export const METRIC = /^METRIC\s+[^\s=]+\s*=\s*(?=[-+−]?\.?\d)/;
const NUMBER =
  /(?<![\p{L}\d.,_])((?<![\p{L}\d)%])[-+−])?(\d+(?:[.,_'\u00a0\u202f]\d+)*|\.\d+)([eE][-+]?\d+)?(?:(m[\d.]+s)|(?: ?(%|[\p{L}]+)))?/gu;
const GROUPED = /^(\d{1,3}([,_'\u00a0\u202f]\d{3})+|\d*)(\.\d+)?$/;
const SCALES: Record<string, number>[] = [
  { ns: 1e-9, µs: 1e-6, μs: 1e-6, us: 1e-6, ms: 1e-3, s: 1, sec: 1, secs: 1, seconds: 1, min: 60, h: 3600 },
  { B: 1, bytes: 1, kB: 1e3, KB: 1e3, MB: 1e6, GB: 1e9, KiB: 2 ** 10, MiB: 2 ** 20, GiB: 2 ** 30 },
  { "": 1, k: 1e3, K: 1e3, M: 1e6, G: 1e9 },
];

/** The score, or why there is none. `terms` are absent at the start. */
export function readScore({ code, metric, last = "", lines }: ScoreOutput, terms?: ScoreTerms): Score | string {
  const line = oneLine(metric ?? last, 300);
  const isBare = lines === 1 && /^[-+−]?[\d.,]+$/.test(line);
  if (code !== 0 && !(code === 1 && (isBare || (terms?.code ?? 1) === 1))) return "it failed";
  const numbers = [...(metric?.replace(METRIC, "") ?? last).matchAll(NUMBER)];
  const [, sign = "+", digits, exponent = "", seconds, word = ""] = (metric ? numbers[0] : numbers.at(-1)) ?? [];
  if (digits === undefined) return line ? `there is no number in its last line, "${line}"` : "it printed nothing";
  if (!GROUPED.test(digits) || /^0,/.test(digits))
    return `${digits} in "${line}" can be read in two ways. Have it print a number like 1.5 or 1,500`;

  const amount = Number(digits.replace(/[^\d.]/g, "") + exponent) * (sign === "+" ? 1 : -1);
  // As the shell's own time prints it.
  const value = seconds ? amount * 60 + Number.parseFloat(seconds.slice(1)) : amount;
  if (!Number.isFinite(value)) return `the number in "${line}" is too large`;
  const unit = seconds ? "s" : word === "%" || SCALES.some((scale) => Object.hasOwn(scale, word)) ? word : "";
  return { value: inUnit(value, unit, terms?.unit ?? unit), unit: terms?.unit ?? unit, line };
}

/** A benchmark may go from 1.2 s to 900 ms. */
function inUnit(value: number, from: string, to: string): number {
  const scale = SCALES.find((each) => from in each && to in each);
  return scale && from !== to ? rounded((value * (scale[from] ?? 1)) / (scale[to] ?? 1), 12) : value;
}

export function rounded(value: number, digits: number): number {
  return Number(value.toPrecision(digits));
}

/** How much better one score is than another; negative if it is worse. */
export function gainOver({ lower_score }: Settings, score: number, other: number): number {
  return lower_score ? other - score : score - other;
}
