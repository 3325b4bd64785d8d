/** Bad usage or input. The message names the cause and ends with the fix. */
export class InputError extends Error {}

export function messageOf(error: unknown): string {
  const message = error instanceof Error ? error.message : String(error);
  return codeOf(error) === "ENOSPC" ? `the disk is full (${message}). Free some space` : message;
}

export function codeOf(error: unknown): string | undefined {
  return (error as NodeJS.ErrnoException | undefined)?.code;
}

/** For look-ups where any failure only means "not there". */
export function orUndefined<T>(action: () => T): T | undefined {
  try {
    return action();
  } catch {
    return undefined;
  }
}
