import type { Kind } from "./values.ts";

export interface Option<T = unknown> {
  kind: Kind<T>;
  help: string;
  /** A value to show in error messages. */
  example?: string;
  /** The default, in words. */
  fallback?: string;
  only?: "session" | "runner";
  /** A session takes it from .claude/ralph.yaml, though it has no such flag. */
  sessionDefault?: boolean;
  /** In a slash command it is prompt text, unless one of its values follows. */
  commonWord?: boolean;
  /** A gate only tightens by edit. A flag-only option changes by no edit at all. */
  role?: "gate" | "flagOnly";
  /** Whether a change loosens a gate. By default, it does when a value is taken away. */
  loosens?(before: T | undefined, after: T | undefined, settings: Record<string, unknown>): boolean;
}

export type ValuesOf<Table> = { [K in keyof Table]?: Table[K] extends { kind: Kind<infer T> } ? T : never };

export function losesValue(before: unknown, after: unknown): boolean {
  const kept = [after].flat();
  return [before ?? []].flat().some((value) => !kept.includes(value));
}

/** Whether globs cover less than they did: one was taken away, or an exclusion was added. */
export function narrowsGlobs(before: string[] = [], after: string[] = []): boolean {
  const excludes = (glob: string) => glob.startsWith("!");
  const lost = before.some((glob) => !excludes(glob) && !after.includes(glob));
  return lost || after.some((glob) => excludes(glob) && !before.includes(glob));
}

/** A switch that is off and an empty list are the same as no key. */
export function isSet(value: unknown): boolean {
  return value !== undefined && value !== false && !(Array.isArray(value) && !value.length);
}
