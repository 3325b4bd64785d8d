// Starting git costs more than most answers do, and one step often asks what the step before it asked.

import { gitList } from "./git.ts";
import type { Repo } from "./repo.ts";

const MOST_ANSWERS = 8;
const LONGEST_ANSWER = 5000;

const answers = new Map<string, readonly string[]>();

export function isObjectId(name: string): boolean {
  return /^[0-9a-f]{40,64}$/.test(name);
}

/** What a command lists of some objects. If they are given by id, that cannot change. */
export function listObjects(repo: Repo, command: string[], objects: string[]): Promise<readonly string[]> {
  return listOnce(repo, [...command, ...objects], objects.every(isObjectId) ? repo.common : undefined);
}

/** For a command that prints a list with -z. `basis` stands for all else that the answer depends on, if that is known. */
export async function listOnce(repo: Repo, args: string[], basis?: string, index?: string): Promise<readonly string[]> {
  const question = JSON.stringify([args, basis]);
  const answer = answers.get(question) ?? (await gitList(repo, args, { index, encoding: "latin1" }));
  if (basis && answer.length <= LONGEST_ANSWER) answers.set(question, answer);
  for (const oldest of [...answers.keys()].slice(0, -MOST_ANSWERS)) answers.delete(oldest);
  return answer;
}
