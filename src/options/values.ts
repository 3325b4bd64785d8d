import * as z from "zod/mini";
import { collapse } from "../common/text.ts";

/** A kind of option value. Flags and files both give text, so one schema reads both. */
export interface Kind<T> {
  schema: z.ZodMiniType<T>;
  expects: string;
  /** How help shows the value; a switch has none. */
  placeholder?: string;
  repeatable?: boolean;
}

/** Input methods leave full-width digits and letters. */
const typed = z.pipe(
  z.string().check(z.maxLength(100)),
  z.transform((value) => value.normalize("NFKC").trim().toLowerCase()),
);

function matching<T>(pattern: RegExp, convert: (text: string) => T): z.ZodMiniType<T> {
  return z.pipe(z.pipe(typed, z.string().check(z.regex(pattern))), z.transform(convert));
}

const filled = z.string().check(z.regex(/^\s*[^\s\0][^\0]*$/));
const digits = (value: string) => Number.parseFloat(value.replace(/[$,_]/g, ""));

export const count: Kind<number> = {
  schema: matching(/^(\d{1,9}|\d{1,3}([,_]\d{3}){1,2})$/, digits),
  expects: "a whole number",
  placeholder: "N",
};

export const positive: Kind<number> = {
  ...count,
  schema: count.schema.check(z.refine((value) => value > 0)),
  expects: "a whole number above 0",
};

export const tokens: Kind<number> = {
  schema: matching(/^(\d+|\d{1,3}([,_]\d{3})+|\d+(\.\d+)? ?[kmb])$/, (value) =>
    Math.round(digits(value) * 1000 ** ("kmb".indexOf(value.slice(-1)) + 1)),
  ),
  expects: "a number of tokens",
  placeholder: "N",
};

export const dollars: Kind<number> = {
  schema: matching(/^\$?(\d+\.?\d*|\.\d+)$/, digits),
  expects: "an amount in dollars",
  placeholder: "USD",
};

export const number: Kind<number> = {
  schema: matching(/^[+-]?(\d+|\d{1,3}([,_]\d{3})+)?(\.\d+)?(?<=\d)(e[+-]?\d{1,2})? ?%?$/, digits),
  expects: "a number",
  placeholder: "N",
};

export const duration: Kind<string> = {
  schema: matching(/^(0|(\d+(\.\d+)? ?(ms|s|secs?|seconds?|m|mins?|minutes?|h|hrs?|hours?|d|days?) ?)+)$/, String),
  expects: "a time with its unit",
  placeholder: "TIME",
};

export const toggle: Kind<boolean> = {
  schema: matching(/^(true|false|yes|no|on|off|1|0)$/, (value) => /^(true|yes|on|1)$/.test(value)),
  expects: "true or false",
};

export function choice<const T extends string>(...words: T[]): Kind<T> {
  return { schema: z.pipe(typed, z.enum(words)), expects: words.join(" or "), placeholder: words.join("|") };
}

export function text(placeholder: string): Kind<string> {
  return { schema: filled, expects: "one piece of text", placeholder };
}

export function list(placeholder: string, item: z.ZodMiniType<string> = filled): Kind<string[]> {
  const wrap = z.transform((value: unknown) => (Array.isArray(value) ? value : [value]));
  return { schema: z.pipe(wrap, z.array(item)), expects: "text, or a list of texts", placeholder, repeatable: true };
}

export const promises = list(
  "TEXT",
  z.pipe(
    filled,
    z.transform((value) => collapse(value).replace(/^<promise> ?(.+?) ?<\/promise>$/, "$1")),
  ),
);

export const AGENT_NAMES = ["claude", "codex", "gemini", "opencode", "goose", "amp", "copilot", "qwen", "pi"] as const;
const AGENT = `(${AGENT_NAMES.join("|")})(:[^,\\s]+)?`;

export const agent: Kind<string> = {
  schema: z.string().check(z.regex(new RegExp(`^${AGENT}$`))),
  expects: `one of ${AGENT_NAMES.join(", ")}, with :MODEL if you like`,
  placeholder: "AGENT[:MODEL]",
};

export const agents: Kind<string> = {
  schema: z.pipe(
    z.transform((value) => (Array.isArray(value) ? value.join(",") : value)),
    z.string().check(z.regex(new RegExp(`^${AGENT}(, ?${AGENT})*$`))),
  ),
  expects: `one of ${AGENT_NAMES.join(", ")}, or several with commas between`,
  placeholder: "AGENT[,AGENT]",
};
