// One way to drive a real Gitea and the stand-ins for GitHub and GitLab, as the people and the CI around a project would.

import { execFile } from 'node:child_process';
import { devNull } from 'node:os';
import { promisify } from 'node:util';
import { onTestFinished } from 'vitest';
import { commitAll, type Files, runGit, tempFolder, tempRepository, writeFiles } from '../repository.ts';
import { startFront } from './front.ts';
import { startGitea } from './gitea.ts';
import { gitHubRoutes } from './github.ts';
import { gitLabRoutes } from './gitlab.ts';
import { startStandIn } from './stand-in.ts';

export const FORGES = ['gitea', 'github', 'gitlab'] as const;

export interface PullRequest {
  number: number;
  url: string;
  title: string;
  body: string;
  branch: string;
  head: string;
  state: 'open' | 'merged' | 'closed';
}

export interface ReviewOptions {
  /** A comment on one line of the diff. */
  comment?: { path: string; line: number; text: string };
  /** A `stranger` may read the project, and not write to it. */
  by?: 'reviewer' | 'stranger';
}

/** What each server does in its own way. A project is named by its whole path. */
export interface Server {
  /** Where it listens. It calls itself by the address of the site in front of it. */
  address: string;
  /** What Muster needs to reach it: its address, a token, and git's credentials. */
  env: Record<string, string>;
  /** The owner, or the groups, that projects are made under. */
  owner: string;
  create(project: string): Promise<void>;
  /** Returns the fork's path. */
  fork(project: string): Promise<string>;
  pullRequests(project: string): Promise<PullRequest[]>;
  issues(project: string): Promise<Pick<PullRequest, 'title' | 'state'>[]>;
  setCheck(project: string, commit: string, name: string, passes: boolean, text: string): Promise<void>;
  requestChanges(project: string, number: number, text: string, options: ReviewOptions): Promise<void>;
  close(project: string, number: number): Promise<void>;
  merge(project: string, number: number): Promise<void>;
  /** Resolves once the server has worked out whether the pull request conflicts, and that is as expected. */
  untilConflict(project: string, number: number, conflicts: boolean): Promise<void>;
  stop(): Promise<void>;
}

/** Starts one for the present test. */
export async function startForge(name: (typeof FORGES)[number], port = 0) {
  const { url: site, leadTo, stop, ...front } = await startFront(port);
  onTestFinished(stop);
  const routes = name === 'github' ? gitHubRoutes : gitLabRoutes;
  const server = await (name === 'gitea' ? startGitea(site) : startStandIn(routes, site));
  onTestFinished(() => server.stop());
  leadTo(server.address);
  return {
    ...front,
    env: server.env,
    token: server.env[`${name.toUpperCase()}_TOKEN`],
    /** With these files on `main`. */
    async createRepository(repository: string, files: Files) {
      const project = `${server.owner}/${repository}`;
      await server.create(project);
      const hosted = hostedRepository(server, site, project);
      await git(server, tempRepository(files), 'push', '--quiet', hosted.url, 'main');
      return hosted;
    },
  };
}

function hostedRepository(server: Server, site: string, project: string) {
  const url = `${site}/${project}.git`;
  async function clone(branch = 'main') {
    const folder = tempFolder();
    await git(server, folder, 'clone', '--quiet', '--branch', branch, url, '.');
    return folder;
  }
  const pullRequests = async () => (await server.pullRequests(project)).toSorted((a, b) => a.number - b.number);
  const headOf = async (number: number) => (await pullRequests()).find((pull) => pull.number === number).head;
  return {
    project,
    /** It holds no credentials. Those are in the server's `env`. */
    url,
    clone,
    fork: async () => hostedRepository(server, site, await server.fork(project)),
    /** A person's commit. Null deletes a file. Returns its id. */
    async commit(branch: string, files: Record<string, string | null>, message = "A person's change") {
      const folder = await clone(branch);
      for (const [path, content] of Object.entries(files)) {
        if (content === null) runGit(folder, 'rm', '--quiet', path);
        else writeFiles(folder, { [path]: content });
      }
      const commit = commitAll(folder, message);
      await git(server, folder, 'push', '--quiet', 'origin', branch);
      return commit;
    },
    forcePush: (folder: string, commit: string, branch: string) =>
      git(server, folder, 'push', '--quiet', '--force', 'origin', `${commit}:refs/heads/${branch}`),
    async branches() {
      const listed = await git(server, '/', 'ls-remote', '--heads', url);
      return listed.split('\n').flatMap((line) => line.split('refs/heads/')[1] ?? []);
    },
    /** Oldest first. */
    pullRequests,
    issues: () => server.issues(project),
    /** On the pull request's present head. */
    setCheck: async (number: number, name: string, outcome: 'passed' | 'failed', text = '') =>
      server.setCheck(project, await headOf(number), name, outcome === 'passed', text),
    requestChanges: (number: number, text: string, options: ReviewOptions = {}) =>
      server.requestChanges(project, number, text, options),
    close: (number: number) => server.close(project, number),
    /** Throws if it conflicts. */
    merge: (number: number) => server.merge(project, number),
    untilConflict: (number: number, conflicts = true) => server.untilConflict(project, number, conflicts),
  };
}

/** Not `runGit`, which would block the process in which a stand-in must answer. */
async function git(server: Server, cwd: string, ...args: string[]): Promise<string> {
  const env = {
    PATH: process.env.PATH,
    GIT_CONFIG_GLOBAL: devNull,
    GIT_CONFIG_NOSYSTEM: '1',
    GIT_TERMINAL_PROMPT: '0',
  };
  return (await promisify(execFile)('git', args, { cwd, env: { ...env, ...server.env } })).stdout.trim();
}
