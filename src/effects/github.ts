import { z } from 'zod';
import { UsageError } from '../contracts/errors.ts';
import type { Receipt } from '../contracts/protocol.ts';
import type { Origin } from '../contracts/snapshot.ts';
import type { EffectAttempt } from './effect.ts';
import { askGitHub } from './github-request.ts';
import { pushAddress } from './remote.ts';

/** A repository on GitHub or GitHub Enterprise. */
export interface Project {
  api: string;
  /** owner/name */
  repository: string;
}

/** What issues and pull requests have in common. */
const Post = z.object({
  number: z.number(),
  html_url: z.string(),
  body: z.string().nullish(),
  state: z.string().optional(),
  comments: z.number().optional(),
  review_comments: z.number().optional(),
  merged_at: z.string().nullish(),
});
type Post = z.infer<typeof Post>;

export const PostArgs = { title: z.string().min(1).max(250), body: z.string().max(60_000).optional() };

const PAGE_SIZE = 100;
const MAX_PAGES = 30;
const PUBLIC_API = 'https://api.github.com';

/**
 * The project that `origin` names. GITHUB_REPOSITORY counts only where that does not tell, since in GitHub Actions it
 * names the workflow's repository, whatever was checked out.
 */
export async function findProject(origin: Origin, env: NodeJS.ProcessEnv): Promise<Project> {
  // A token is sent only to GitHub, or to an address that the user gave: never to one that a repository names.
  const api = env.GITHUB_API_URL?.replace(/\/+$/, '') || PUBLIC_API;
  if (!URL.canParse(api)) throw new UsageError(`GITHUB_API_URL is no address. Set it to one such as ${PUBLIC_API}.`);
  const named = env.GITHUB_REPOSITORY;
  const address = await pushAddress(origin).catch((error) => {
    if (!named) throw error;
    return '';
  });
  const { host = '', repository } = parseAddress(address) ?? {};
  const isOnGitHub = /^(ssh\.)?github\.com$/.test(host) || [host, `api.${host}`].includes(new URL(api).hostname);
  if (repository && (isOnGitHub || (!named && api !== PUBLIC_API))) return { api, repository };
  if (!named)
    throw new UsageError(`${address} is not on github.com. Set GITHUB_API_URL and GITHUB_REPOSITORY (owner/name).`);
  if (/^[\w.-]+\/[\w.-]+$/.test(named)) return { api, repository: named };
  throw new UsageError('GITHUB_REPOSITORY names no project. Set it to owner/name.');
}

/** Of a remote's address, in any of git's forms. */
export function parseAddress(address: string): { host: string; repository: string } | undefined {
  const [, host, repository] =
    /^(?:\w+:\/\/)?(?:[^@/]+@)?([^:/]+)(?::\d+)?[:/]([\w.-]+\/[\w.-]+?)(?:\.git)?\/?$/.exec(address) ?? [];
  return host && repository ? { host: host.toLowerCase(), repository } : undefined;
}

export function tokenOf(env: NodeJS.ProcessEnv): string {
  const token = (env.GITHUB_TOKEN || env.GH_TOKEN)?.trim();
  if (!token) throw new UsageError('There is no token for GitHub. Set GITHUB_TOKEN.');
  // The error for a header that cannot be sent would quote it.
  if (!/^[!-~]+$/.test(token))
    throw new UsageError('The token for GitHub holds a character that none has. Copy it again.');
  return token;
}

/** GitHub has no idempotency keys, so ours rides in the body, where readers do not see it. */
export async function createPost(
  project: Project,
  path: string,
  fields: { body: string },
  attempt: EffectAttempt,
): Promise<Post> {
  const body = `${fields.body}\n\n${markerOf(attempt)}`;
  return Post.parse((await send('POST', urlOf(project, path), attempt, { ...fields, body })).json);
}

/** By listing, since GitHub's search lags behind. It refuses high page numbers, so its own links are followed. */
export async function findPost(project: Project, path: string, query: Record<string, string>, attempt: EffectAttempt) {
  let url = urlOf(project, `${path}?${new URLSearchParams({ ...query, state: 'all', per_page: `${PAGE_SIZE}` })}`);
  for (let page = 1; page <= MAX_PAGES; page++) {
    const { json, nextPage } = await send('GET', url, attempt);
    const posts = z.array(Post).parse(json);
    const found = posts.find(({ body }) => body?.includes(markerOf(attempt)));
    if (found || !nextPage) return found;
    // The token goes to the approved address only, whatever the server calls itself.
    url = new URL(project.api).origin + nextPage.pathname + nextPage.search;
  }
  throw new Error(`there are more than ${PAGE_SIZE * MAX_PAGES} to look through`);
}

export function receiptFor(verb: string, { number, html_url: url }: Post): Receipt {
  return { message: `${verb} ${url}`, data: { number: `${number}`, url } };
}

/** GitHub deletes neither issues nor pull requests, so closing is as far back as it goes. */
export async function closePost(
  project: Project,
  path: string,
  { data }: Receipt,
  attempt: EffectAttempt,
): Promise<string> {
  const url = urlOf(project, `${path}/${data.number}`);
  const post = Post.parse((await send('GET', url, attempt)).json);
  if (post.merged_at) throw new UsageError(`${data.url} has been merged. Revert it instead.`);
  if (post.state !== 'closed') {
    if (post.comments || post.review_comments)
      throw new UsageError(`${data.url} has comments. Close it yourself, then undo again.`);
    await send('PATCH', url, attempt, { state: 'closed' });
  }
  return `Closed ${data.url}`;
}

function markerOf({ key }: EffectAttempt): string {
  return `<!-- muster:${key} -->`;
}

function urlOf({ api, repository }: Project, path: string): string {
  return `${api}/repos/${repository}/${path}`;
}

function send(method: string, url: string, { env, signal }: EffectAttempt, body?: object) {
  return askGitHub({ method, url, body, token: tokenOf(env) }, signal);
}
