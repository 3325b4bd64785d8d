export const DEFAULTS = {
  iterations: 50,
  stall: 5,
  /** Most ideas fail. */
  climbStall: 15,
  attempts: 3,
  verifyTimeout: "30m",
  timeout: "1h",
  proof: "ask",
} as const;
export const DEFAULT_PROMISE = "COMPLETE";
export const DEFAULT_COMMIT = "feat: [ID] - [Title]";
