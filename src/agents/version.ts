import type { Checkout } from "../store/checkout.ts";
import { logPath, runJob } from "../workspace/commands/job.ts";
import type { Agent } from "./roster.ts";

const known = new Map<string, string>();

/** For an agent whose flags depend on it. It is asked where the agent runs, which under --wrap is not here. */
export async function versionInRun(checkout: Checkout, { name, adapter }: Agent): Promise<string | undefined> {
  if (!adapter?.needsVersion || known.has(name)) return known.get(name);
  let version = "";
  const { code } = await runJob(
    checkout,
    { file: name, args: ["--version"] },
    {
      log: logPath(checkout, "version"),
      home: adapter.home(),
      timeoutMs: 60_000,
      onOutput(chunk, stream) {
        if (stream === "stdout") version = (version + chunk).slice(0, 500);
      },
    },
  );
  if (code === 0) known.set(name, version);
  return known.get(name);
}
