// The one large bundle. The two entry points beside this file load it only when they need it.
export const hook = () => import("../drivers/claude-code/handle.ts");
export const cli = () => import("../cli/main.ts");
