import type { Issue } from "./github/issue.ts";

const LOADERS = {
  api: () => import("./github/api.ts"),
  issue: () => import("./github/issue.ts"),
};

/** The issue that a prompt is only the address of, or a warning if that could not be read. */
export async function issueIn(dir: string, prompt: string): Promise<Issue | string | undefined> {
  const address = prompt.includes("/issues/") && (await LOADERS.api()).addressIn(prompt, "issues");
  return address ? (await LOADERS.issue()).readIssue(dir, address) : undefined;
}

/** All that would steer the agent, for a person to read first. The bar keeps it from passing for our words. */
export function showDistrusted({ distrust, text }: Issue): string {
  return `Warning: ${distrust}, and the agent will do what this issue says:\n${text.replace(/^/gm, "│ ")}`;
}
