// GitHub's API, through `gh api`. Every version of gh has that, while `gh pr checks --json` is recent.

import * as z from "zod/mini";
import { messageOf } from "../../common/errors.ts";
import { MB } from "../../common/limits.ts";
import { ask, readAnswer } from "../ask-remote.ts";

const PAGE = 100;
const MOST_PAGES = 50;
/** Those who may write to a repository, or whom its owners trust as their own. */
const INSIDERS = ["OWNER", "MEMBER", "COLLABORATOR"];

/** An issue or a pull request. */
export interface Address {
  url: string;
  host: string;
  owner: string;
  name: string;
  number: number;
}

export function addressIn(text: string, kind: "issues" | "pull"): Address | undefined {
  const pattern = String.raw`^(https?://(?:www\.)?([\w.:-]+)/([\w.-]+)/([\w.-]+)/${kind}/(\d+))/?(?:[?#]\S*)?$`;
  const [, url, host = "", owner = "", name = "", number] = new RegExp(pattern).exec(text.trim()) ?? [];
  return url ? { url, host, owner, name, number: Number(number) } : undefined;
}

/** Anything that somebody has written there. */
export const POST = z.object({
  id: z.number(),
  body: z.nullish(z.string()),
  html_url: z.optional(z.string()),
  author_association: z.optional(z.string()),
  // An account that has been deleted is none.
  user: z.nullish(z.object({ login: z.string(), type: z.optional(z.string()) })),
});
export type Post = z.infer<typeof POST>;

export function isByInsider({ user, author_association = "" }: Post): boolean {
  return !!user && user.type !== "Bot" && !user.login.endsWith("[bot]") && INSIDERS.includes(author_association);
}

export function authorOf({ user }: Post): string {
  return user?.login ?? "a deleted account";
}

/** One repository's part of the API. Paths are from that repository. */
export class Api {
  constructor(
    private readonly dir: string,
    readonly address: Address,
    private readonly signal?: AbortSignal,
  ) {}

  async get<T>(path: string, schema: z.ZodMiniType<T>): Promise<T> {
    return readAnswer(await this.call([this.pathOf(path)]), schema);
  }

  /** Every page of a list. Some lists come inside an object, under `key`. */
  async list<T>(path: string, item: z.ZodMiniType<T>, key?: string): Promise<T[]> {
    const items: T[] = [];
    const inside = z.pipe(
      z.record(z.string(), z.unknown()),
      z.transform((page) => page[key ?? ""]),
    );
    const schema = key ? z.pipe(inside, z.array(item)) : z.array(item);
    for (let page = 1; page <= MOST_PAGES; page++) {
      const found = await this.get(`${path}${path.includes("?") ? "&" : "?"}per_page=${PAGE}&page=${page}`, schema);
      items.push(...found);
      if (found.length < PAGE) break;
    }
    return items;
  }

  /** The query gets $owner, $name and $number, and $after if there is a cursor. */
  async query<T>(query: string, schema: z.ZodMiniType<T>, after?: string): Promise<T> {
    const { owner, name, number } = this.address;
    const texts = Object.entries({ query, owner, name, ...(after && { after }) });
    const fields = [
      ...texts.flatMap(([key, value]) => ["--raw-field", `${key}=${value}`]),
      "--field",
      `number=${number}`,
    ];
    return readAnswer(await this.call(["graphql", ...fields]), z.object({ data: schema })).data;
  }

  /** The end of a text of any size. */
  tail(path: string): Promise<string> {
    return this.call([this.pathOf(path)], MB);
  }

  private pathOf(path: string): string {
    return `repos/${this.address.owner}/${this.address.name}/${path}`;
  }

  private call(args: string[], most?: number): Promise<string> {
    const { dir, address, signal } = this;
    return ask(dir, "gh", ["api", ...args, "--hostname", address.host], "See: gh auth status", { signal, most });
  }
}

/** GitHub will say the same however long we wait: the token is wrong, or may not see this. */
export function isRefusal(error: unknown): boolean {
  const message = messageOf(error);
  return /HTTP 40[134]|gh auth login/.test(message) && !/rate limit/i.test(message);
}
