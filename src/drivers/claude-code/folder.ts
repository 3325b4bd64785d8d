// A loop's gates read one folder, and the agent can leave that for another worktree.

import { existsSync } from "node:fs";
import { realFolder } from "../../common/files.ts";
import type { Instructions } from "../../engine/begin-iteration.ts";
import { findRepo } from "../../git/repo.ts";
import type { Ending } from "../../state/events.ts";
import type { Loop } from "../../store/loop.ts";
import type { Payload } from "./protocol.ts";
import { sameIteration } from "./session.ts";

const MOST_CALLS_BACK = 2;

/** The top of the worktree that the session is in, if that is another of the same repository than `dir`'s. */
export function otherWorktree(dir: string, { cwd }: Payload): string | undefined {
  const here = cwd && existsSync(cwd) ? findRepo(realFolder(cwd)) : undefined;
  const home = findRepo(dir);
  return here && here.common === home?.common && here.top !== home.top ? here.top : undefined;
}

/** Nothing is judged until the agent is back. */
export async function callBack(loop: Loop, away: string): Promise<Instructions | Ending> {
  const { callsBack = 0 } = loop.run.host;
  if (callsBack >= MOST_CALLS_BACK)
    return {
      status: "paused",
      reason: `the agent stays in the worktree ${away}, and the loop checks only ${loop.home}. Bring the work back, or start a loop there`,
    };
  loop.record({ type: "host", memory: { callsBack: callsBack + 1 } });
  loop.notice(`The agent is in ${away}, so nothing was judged. It is told to come back.`);
  return sameIteration(
    loop,
    `You are in the worktree ${away}, and this loop checks only ${loop.home}, so nothing was judged. Go back there (with ExitWorktree and the action keep, if you came by EnterWorktree), and make there every change that you made here.`,
  );
}

/** Why the agent may not make this call of EnterWorktree or ExitWorktree, if it may not. */
export function objectionToMove(loop: Loop, payload: Payload): string | undefined {
  const { tool_name: tool, tool_input: input } = payload;
  const isAway = !!otherWorktree(loop.home, payload);
  const stay = `This loop checks only the files in ${loop.home}, so work there and stay there.`;
  if (tool === "ExitWorktree") return isAway ? undefined : stay;
  const isComingBack =
    isAway && !!input?.path && existsSync(input.path) && !otherWorktree(loop.home, { ...payload, cwd: input.path });
  return tool === "EnterWorktree" && !isComingBack ? stay : undefined;
}
