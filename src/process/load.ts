/** Loaded late: a hook that starts nothing saves a tenth of its time. */
export const LOADERS = {
  start: () => import("./start.ts"),
  sweep: () => import("./sweep.ts"),
};
