// What the stand-ins for GitHub and GitLab share: bare repositories, served by git itself, and what people have done there.

import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdirSync, rmSync } from 'node:fs';
import { createServer, type IncomingMessage, type ServerResponse } from 'node:http';
import { devNull } from 'node:os';
import { join } from 'node:path';
import { buffer, json } from 'node:stream/consumers';
import { runGit, sharedFolder } from '../repository.ts';
import type { ReviewOptions, Server } from './index.ts';

export const TOKEN = 'stand-in-token';

export interface Post {
  number: number;
  title: string;
  body: string;
  state: 'open' | 'merged' | 'closed';
  /** Those of a pull request. */
  source?: Project;
  branch?: string;
  base?: string;
  reviews: ({ id: number; text: string } & ReviewOptions)[];
}

export class Project {
  readonly pulls: Post[] = [];
  readonly issues: Post[] = [];
  readonly checks: { id: number; commit: string; name: string; passes: boolean; text: string }[] = [];

  constructor(
    readonly id: number,
    readonly name: string,
    readonly folder: string,
    readonly parent?: Project,
  ) {}

  /** Empty if there is no such branch. */
  tipOf(branch: string): string {
    return runGit(this.folder, 'for-each-ref', '--format=%(objectname)', `refs/heads/${branch}`);
  }

  /** As on the forges, it outlives its branch, and moves only while the pull request is open. */
  headOf({ source, branch, number, state }: Post): string {
    const ref = `refs/pull/${number}/head`;
    if (state === 'open' && source.tipOf(branch))
      runGit(this.folder, 'fetch', '-q', source.folder, `+${branch}:${ref}`);
    return runGit(this.folder, 'rev-parse', ref);
  }

  /** The commit that merging it would make, in this repository. Undefined for a conflict. */
  mergeOf(pull: Post): string | undefined {
    const [head, clone] = [this.headOf(pull), `${this.folder}.merging`];
    runGit(this.folder, 'clone', '-q', '--shared', '--branch', pull.base, '.', clone);
    try {
      runGit(clone, 'merge', '-q', '--no-ff', '--no-edit', head);
      runGit(clone, 'push', '-q', '--force', 'origin', `HEAD:refs/pull/${pull.number}/merge`);
      return runGit(clone, 'rev-parse', 'HEAD');
    } catch {
      return undefined;
    } finally {
      rmSync(clone, { recursive: true });
    }
  }

  add(kind: 'pulls' | 'issues', fields: Partial<Post>): Post {
    this[kind].push({ number: this[kind].length + 1, title: '', body: '', state: 'open', reviews: [], ...fields });
    return this[kind].at(-1);
  }
}

export interface ApiCall {
  /** The site's address. */
  site: string;
  projects: Project[];
  query: URLSearchParams;
  // biome-ignore lint/suspicious/noExplicitAny: it is whatever JSON was sent.
  body: any;
}

export type Reply = [status: number, body: unknown];

export interface Routes {
  owner: string;
  /** The API's folder under the site. */
  api: string;
  env(site: string): Record<string, string>;
  urlOf(site: string, project: Project, pull: Post): string;
  /** Matched against the method, a space, and the path as it was sent. Undefined is a 404. */
  table: [RegExp, (call: ApiCall, ...groups: string[]) => Reply | undefined][];
}

export async function startStandIn(routes: Routes, site: string): Promise<Server> {
  const root = sharedFolder();
  const projects: Project[] = [];
  let lastId = 0;
  const named = (name: string) => projects.find((project) => project.name === name);
  const pullOf = (name: string, number: number) => named(name).pulls[number - 1];
  function add(name: string, parent?: Project): string {
    const folder = join(root.path, `${name}.git`);
    mkdirSync(folder, { recursive: true });
    if (parent) runGit(folder, 'clone', '--quiet', '--bare', parent.folder, '.');
    else runGit(folder, 'init', '--quiet', '--bare', '--initial-branch=main');
    projects.push(new Project(++lastId, name, folder, parent));
    return name;
  }

  async function answer(request: IncomingMessage, { pathname, searchParams: query }: URL): Promise<Reply> {
    if (request.headers.authorization !== `Bearer ${TOKEN}`) return [401, { message: 'Bad credentials' }];
    const call = { site, projects, query, body: request.method === 'GET' ? {} : await json(request) };
    for (const [pattern, handle] of routes.table) {
      const [isMatch, ...groups] = pattern.exec(`${request.method} ${pathname.slice(routes.api.length)}`) ?? [];
      if (isMatch) return handle(call, ...groups.map(decodeURIComponent)) ?? [404, { message: 'Not Found' }];
    }
    return [404, { message: 'Not Found' }];
  }
  const server = createServer(async (request, response) => {
    const address = new URL(request.url, site);
    if (!address.pathname.startsWith(`${routes.api}/`)) return serveGit(root.path, address, request, response);
    const [status, body] = await answer(request, address);
    response.writeHead(status).end(typeof body === 'string' ? body : JSON.stringify(body));
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');

  return {
    address: `http://127.0.0.1:${server.address().port}`,
    owner: routes.owner,
    env: routes.env(site),
    async stop() {
      server.close().closeAllConnections();
      root.remove();
    },
    create: async (name) => void add(name),
    fork: async (name) => add(`robot/${name.split('/').at(-1)}`, named(name)),
    pullRequests: async (name) =>
      named(name).pulls.map((pull) => {
        const { number, title, body, branch, state } = pull;
        return {
          number,
          url: routes.urlOf(site, named(name), pull),
          title,
          body,
          branch,
          head: named(name).headOf(pull),
          state,
        };
      }),
    issues: async (name) => named(name).issues,
    async setCheck(project, commit, name, passes, text) {
      named(project).checks.push({ id: ++lastId, commit, name, passes, text });
    },
    async requestChanges(name, number, text, options) {
      pullOf(name, number).reviews.push({ id: ++lastId, text, by: 'reviewer', ...options });
    },
    async close(name, number) {
      named(name).headOf(pullOf(name, number));
      pullOf(name, number).state = 'closed';
    },
    async merge(name, number) {
      const [project, pull] = [named(name), pullOf(name, number)];
      const merged = project.mergeOf(pull);
      if (!merged) throw new Error(`Pull request ${number} of ${name} conflicts.`);
      runGit(project.folder, 'update-ref', `refs/heads/${pull.base}`, merged);
      pull.state = 'merged';
    },
    async untilConflict(name, number, conflicts) {
      if (!named(name).mergeOf(pullOf(name, number)) !== conflicts)
        throw new Error(`Pull request ${number} of ${name} ${conflicts ? 'does not conflict' : 'conflicts'}.`);
    },
  };
}

/** Git's smart HTTP, through its own CGI program. Anyone may push. */
async function serveGit(root: string, address: URL, request: IncomingMessage, response: ServerResponse): Promise<void> {
  const env = {
    PATH: process.env.PATH,
    GIT_CONFIG_GLOBAL: devNull,
    GIT_PROJECT_ROOT: root,
    GIT_HTTP_EXPORT_ALL: '1',
    REMOTE_USER: 'robot',
    REQUEST_METHOD: request.method,
    PATH_INFO: address.pathname,
    QUERY_STRING: address.search.slice(1),
    CONTENT_TYPE: request.headers['content-type'],
    HTTP_CONTENT_ENCODING: request.headers['content-encoding'],
  };
  const backend = spawn('git', ['http-backend'], { env, stdio: ['pipe', 'pipe', 'ignore'] });
  request.on('close', () => backend.stdin.end()).pipe(backend.stdin.on('error', () => {}));
  const output = await buffer(backend.stdout);
  const end = output.indexOf('\r\n\r\n');
  const lines = output.subarray(0, Math.max(0, end)).toString().split('\r\n').filter(Boolean);
  const { Status = '200', ...headers } = Object.fromEntries(lines.map((line) => line.split(': ')));
  response.writeHead(Number.parseInt(Status, 10), headers).end(output.subarray(end + 4));
}
