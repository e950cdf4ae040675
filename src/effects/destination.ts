// Where an issue or a pull request goes, and whether GitHub would take it. The launch asks, and each preview again.

import { z } from 'zod';
import { counted } from '../contracts/collections.ts';
import { messageOf, UsageError } from '../contracts/errors.ts';
import type { Origin } from '../contracts/snapshot.ts';
import { Repository } from '../workspace/git/repository.ts';
import { findProject, type Project, parseAddress, tokenOf } from './github.ts';
import { askGitHub, GitHubRefusal } from './github-request.ts';

/** A check does not wait out a rate limit for longer. */
const PATIENCE_MS = 10_000;

const Described = z.object({
  full_name: z.string(),
  archived: z.boolean().optional(),
  has_issues: z.boolean().optional(),
  parent: z.object({ full_name: z.string() }).nullish(),
});
const Branch = z.object({ commit: z.object({ sha: z.string().regex(/^[0-9a-f]{40,64}$/) }) });

export interface Destination {
  project: Project;
  /** Where the branch is pushed, if that is a fork of the project. */
  fork?: string;
  warnings: string[];
}

type Env = NodeJS.ProcessEnv;

export function issueDestination(origin: Origin, env: Env): Promise<Destination> {
  return checked(origin, env, async ({ project }, { has_issues }) => {
    if (has_issues === false)
      throw new UsageError(`${project.repository} has issues turned off. Turn them on, or do not allow create_issue.`);
  });
}

/** `base` is the branch that the run was launched on. */
export async function pullDestination(origin: Origin, base: string | null | undefined, env: Env): Promise<Destination> {
  if (!base) {
    throw new UsageError('A pull request needs a branch to go into, and none is checked out. Launch from a branch.');
  }
  return checked(origin, env, async (destination) => {
    const { repository } = destination.project;
    const path = `/branches/${base.split('/').map(encodeURIComponent).join('/')}`;
    const missing = `${repository} has no branch ${base} for the pull request to go into. Push it, or launch from one that is there.`;
    const { sha } = Branch.parse(await get(destination.project, path, env, missing)).commit;
    const ahead = await commitsBeyond(sha, origin);
    if (ahead > 0) {
      destination.warnings.push(
        `Your ${base} has ${counted(ahead, 'commit')} that ${repository} lacks, which the pull request will also hold.`,
      );
    }
  });
}

/** Only GitHub's own "no" refuses. If it cannot be asked, the person is told so, and decides. */
async function checked(
  origin: Origin,
  env: Env,
  check: (destination: Destination, described: z.infer<typeof Described>) => Promise<void>,
): Promise<Destination> {
  const destination: Destination = { project: await findProject(origin, env), warnings: [] };
  const { warnings } = destination;
  const describe = async ({ project } = destination) => {
    const hidden = `GitHub has no ${project.repository} that the token may see. Check the remote, and the token's access.`;
    const described = Described.parse(await get(project, '', env, hidden));
    // The name is another once the repository has been renamed or moved.
    destination.project = { ...project, repository: described.full_name };
    return described;
  };
  tokenOf(env);
  try {
    let described = await describe();
    const { full_name: own, parent } = described;
    if (parent && (await isMeantFor(parent.full_name, own, origin, env))) {
      Object.assign(destination, { fork: own, project: { ...destination.project, repository: parent.full_name } });
      described = await describe();
    } else if (parent && !isSame(env.GITHUB_REPOSITORY, own)) {
      warnings.push(`${own} is a fork. To post in ${parent.full_name} instead, set GITHUB_REPOSITORY to that.`);
    }
    if (described.archived) throw new UsageError(`${described.full_name} is archived, so nothing can be opened there.`);
    await check(destination, described);
  } catch (error) {
    if (error instanceof UsageError && !(error instanceof GitHubRefusal)) throw error;
    const cause = error instanceof z.ZodError ? 'its answer is not one of GitHub' : messageOf(error);
    warnings.push(`${destination.project.repository} could not be checked: ${cause}`);
  }
  const { repository } = destination.project;
  if (env.GITHUB_REPOSITORY && !isSame(env.GITHUB_REPOSITORY, repository)) {
    warnings.push(`GITHUB_REPOSITORY names ${env.GITHUB_REPOSITORY}, but the target's own project is ${repository}.`);
  }
  return destination;
}

/** A fork's parent is posted to only if GITHUB_REPOSITORY names it, or else the checked-out branch pulls from it. */
async function isMeantFor(parent: string, fork: string, { repository }: Origin, env: Env): Promise<boolean> {
  if (isSame(env.GITHUB_REPOSITORY, parent)) return true;
  if (isSame(env.GITHUB_REPOSITORY, fork) || !repository) return false;
  // With no remote named, git takes the current branch's. It only prints the address.
  const address = await new Repository(repository).ask(['ls-remote', '--get-url']).catch(() => '');
  return isSame(parseAddress(address)?.repository, parent);
}

/** Zero if the remote's commit has never been fetched, since then nothing can be told. */
async function commitsBeyond(tip: string, { repository, commit }: Origin): Promise<number> {
  const local = new Repository(repository ?? '');
  return commit && (await local.resolve(tip))
    ? Number(await local.ask(['rev-list', '--count', `${tip}..${commit}`]))
    : 0;
}

async function get({ api, repository }: Project, path: string, env: Env, ifMissing: string): Promise<unknown> {
  const request = { method: 'GET', url: `${api}/repos/${repository}${path}`, token: tokenOf(env) };
  const { json } = await askGitHub(request, AbortSignal.timeout(PATIENCE_MS)).catch((error) => {
    const status = error instanceof GitHubRefusal && error.status;
    if (status === 401) throw new UsageError('GitHub does not accept the token. Set GITHUB_TOKEN to a valid one.');
    throw status === 404 ? new UsageError(ifMissing) : error;
  });
  return json;
}

function isSame(name: string | undefined, other: string): boolean {
  return name?.toLowerCase() === other.toLowerCase();
}
