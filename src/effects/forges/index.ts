import { UsageError } from '../../contracts/errors.ts';
import { Api } from './api.ts';
import type { Forge, ForgeName, Project } from './forge.ts';
import { gitea } from './gitea.ts';
import { gitHub } from './github.ts';
import { gitLab, withoutQuickActions } from './gitlab.ts';
import type { WriteLimits } from './pace.ts';

/** A longer rate limit is waited for by the workflow, on a durable timer. */
const PATIENCE_MS = 300_000;

export interface ForgeKind {
  label: string;
  /** The first that is set holds the token. */
  tokenVariables: [string, ...string[]];
  headers?: Record<string, string>;
  writes: WriteLimits;
  connect(api: Api, repository: string): Forge;
  /** Keeps a body from doing more than being read. */
  inert?(body: string): string;
}

const forgeKinds: Record<ForgeName, ForgeKind> = {
  github: {
    label: 'GitHub',
    tokenVariables: ['GITHUB_TOKEN', 'GH_TOKEN'],
    headers: { accept: 'application/vnd.github+json', 'x-github-api-version': '2022-11-28' },
    // Its documented limits on requests that create content.
    writes: { gapMs: 1000, perHour: 500 },
    connect: gitHub,
  },
  gitlab: {
    label: 'GitLab',
    tokenVariables: ['GITLAB_TOKEN'],
    writes: { gapMs: 1000, perHour: Infinity },
    connect: gitLab,
    inert: withoutQuickActions,
  },
  gitea: { label: 'Gitea', tokenVariables: ['GITEA_TOKEN'], writes: { gapMs: 250, perHour: Infinity }, connect: gitea },
};

export function forgeKindOf({ forge = 'github' }: Pick<Project, 'forge'>): ForgeKind {
  return forgeKinds[forge];
}

export function forgeOf(
  project: Project,
  { env, signal }: { env: NodeJS.ProcessEnv; signal: AbortSignal },
  patienceMs = PATIENCE_MS,
): Forge {
  const { label, headers, writes, connect } = forgeKindOf(project);
  const token = tokenOf(project, env);
  return connect(
    new Api({ label, address: project.api, token, headers, writes, patienceMs, signal }),
    project.repository,
  );
}

export function tokenOf(project: Pick<Project, 'forge'>, env: NodeJS.ProcessEnv): string {
  const problem = tokenProblem(project, env);
  if (problem) throw new UsageError(problem);
  return givenToken(project, env);
}

/** Why there is no token to send, if there is none. */
export function tokenProblem(project: Pick<Project, 'forge'>, env: NodeJS.ProcessEnv): string | undefined {
  const { label, tokenVariables } = forgeKindOf(project);
  const token = givenToken(project, env);
  if (!token) return `There is no token for ${label}. Set ${tokenVariables[0]}.`;
  // The error for a header that cannot be sent would quote it.
  return /^[!-~]+$/.test(token) ? undefined : `The token for ${label} holds a character that none has. Copy it again.`;
}

function givenToken(project: Pick<Project, 'forge'>, env: NodeJS.ProcessEnv): string {
  const tokens = forgeKindOf(project).tokenVariables.map((name) => env[name]?.trim());
  return tokens.find(Boolean) ?? '';
}

export function badTokenMessage(project: Project): string {
  const { label, tokenVariables } = forgeKindOf(project);
  return `${label} does not accept the token. Set ${tokenVariables[0]} to a valid one.`;
}
