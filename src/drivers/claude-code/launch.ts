import { issueIn, showDistrusted } from "../../delivery/issue-task.ts";
import { beginIteration } from "../../engine/begin-iteration.ts";
import { cancel } from "../../engine/control.ts";
import { prepareRun } from "../../engine/prepare-run.ts";
import { previewStart, type Request } from "../../engine/preview.ts";
import { start } from "../../engine/start.ts";
import { supervise } from "../../engine/supervise.ts";
import type { Flags } from "../../options/table.ts";
import { beginsFresh } from "../../rules/drivers.ts";
import { keepsStateFile } from "../../state/events.ts";
import type { Loop } from "../../store/loop.ts";
import { currentStatus } from "../../store/runs.ts";
import { banner } from "../../views/banner.ts";
import { describe } from "../../views/events.ts";
import { officialNotice } from "./adopt.ts";
import { ACKNOWLEDGE } from "./fresh.ts";
import { followForLine } from "./live-line.ts";
import type { Payload } from "./protocol.ts";
import type { Call } from "./session.ts";
import { driverOf, endingMessage, followTranscript, narrate, sessionLoop } from "./session.ts";

const NO_FRESH_CONTEXT =
  "--reinject fresh needs Ralph's mod, which has not loaded here, so the iterations share one context. For a fresh agent each time, use ralph run.";

/** Starts a loop in a session, in place of one that the session has. Returns what its start has said. */
export async function startInSession(
  call: Call,
  request: Pick<Request, "dir" | "prompt" | "flags">,
): Promise<{ loop: Loop; said: string[] }> {
  const issue = await issueIn(request.dir, request.prompt);
  const prepared = await previewStart({
    ...request,
    issue,
    mode: "session",
    model: call.payload.model,
    hasMod: driverOf(call.payload).hasMod,
  });
  const earlier = sessionLoop(call);
  if (earlier && keepsStateFile(currentStatus(earlier).status)) {
    await cancel(earlier);
    prepared.notices.push(
      `This replaces the session's earlier loop, which /ralph-resume --run ${earlier.run.id} would bring back.`,
    );
  }
  const loop = await start(prepared, driverOf(call.payload));
  const notices = loop.events().filter((event) => event.type === "notice");
  const shown = typeof issue === "object" && issue.distrust ? [showDistrusted(issue)] : [];
  return { loop, said: [...notices.flatMap(describe), ...shown] };
}

/** Brings a loop that was started or resumed to its next iteration. With no prompt, it has ended already. */
export async function launch(
  call: Call,
  loop: Loop,
  flags: Flags,
  said: string[],
): Promise<{ prompt?: string; message: string }> {
  followForLine(loop, call.payload.session_id);
  followTranscript(loop, call.payload);
  const told = narrate(loop);
  const work = await supervise(loop, async () => {
    await prepareRun(loop, flags);
    return beginIteration(loop.main);
  });
  if (!work) return { message: endingMessage(loop, [...said, ...told]) };
  const isFresh = beginsFresh(loop.run);
  if (isFresh) loop.record({ type: "host", memory: { due: "held" } });
  const fallback = !isFresh && loop.settings.reinject === "fresh" && NO_FRESH_CONTEXT;
  const lines = [
    ...banner(loop),
    ...said,
    fallback,
    permissionWarning(call.payload),
    officialNotice(call.dir),
    ...told,
  ];
  return { prompt: isFresh ? ACKNOWLEDGE : work.prompt, message: lines.filter(Boolean).join("\n") };
}

const PROMPTS: Record<string, string> = {
  default: "edits and commands",
  plan: "its plan",
  acceptEdits: "commands that are not on your allow list",
};

function permissionWarning({ permission_mode = "" }: Payload): string | undefined {
  const asks = PROMPTS[permission_mode];
  return (
    asks &&
    `In this permission mode Claude Code will prompt for ${asks}, and the loop waits for you. To leave it alone, switch mode with Shift+Tab and allow its commands in /permissions.`
  );
}
