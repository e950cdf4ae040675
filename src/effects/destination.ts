// Where an issue or a pull request goes, and whether the forge would take it. The launch asks, and each preview again.

import { counted } from '../contracts/collections.ts';
import { messageOf, UsageError } from '../contracts/errors.ts';
import type { Origin } from '../contracts/snapshot.ts';
import { Repository } from '../workspace/git/repository.ts';
import { ForgeRefusal } from './forges/errors.ts';
import type { Forge, Project, ProjectFacts } from './forges/forge.ts';
import { badTokenMessage, forgeKindOf, forgeOf, tokenOf } from './forges/index.ts';
import { findProject, parseAddress } from './forges/project.ts';

/** A check does not wait out a rate limit for longer. */
const PATIENCE_MS = 10_000;

export interface Destination {
  project: Project;
  /** Where the branch is pushed, if that is a fork of the project. */
  fork?: string;
  warnings: string[];
}

type Env = NodeJS.ProcessEnv;

export function issueDestination(origin: Origin, env: Env): Promise<Destination> {
  return checked(origin, env, async ({ project }, { hasIssues }) => {
    if (!hasIssues)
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
    const missing = `${repository} has no branch ${base} for the pull request to go into. Push it, or launch from one that is there.`;
    const tip = await ask(destination.project, env, missing, (forge) => forge.tipOf(base));
    const ahead = await commitsBeyond(tip, origin);
    if (ahead > 0) {
      destination.warnings.push(
        `Your ${base} has ${counted(ahead, 'commit')} that ${repository} lacks, which the pull request will also hold.`,
      );
    }
  });
}

/** Only the forge's own "no" refuses. If it cannot be asked, the person is told so, and decides. */
async function checked(
  origin: Origin,
  env: Env,
  check: (destination: Destination, facts: ProjectFacts) => Promise<void>,
): Promise<Destination> {
  const destination: Destination = { project: await findProject(origin, env), warnings: [] };
  const { warnings } = destination;
  const isOnGitHub = destination.project.forge === undefined;
  const named = isOnGitHub ? env.GITHUB_REPOSITORY : undefined;
  const describe = async ({ project } = destination) => {
    const hidden = `${forgeKindOf(project).label} has no ${project.repository} that the token may see. Check the remote, and the token's access.`;
    const facts = await ask(project, env, hidden, (forge) => forge.describe());
    destination.project = { ...project, repository: facts.name };
    return facts;
  };
  tokenOf(destination.project, env);
  try {
    let facts = await describe();
    const { name: own, parent } = facts;
    if (parent && (await isMeantFor(parent, own, origin, named))) {
      Object.assign(destination, { fork: own, project: { ...destination.project, repository: parent } });
      facts = await describe();
    } else if (parent && !isSame(named, own)) {
      const remedy = isOnGitHub ? 'set GITHUB_REPOSITORY to that' : 'have your branch pull from that';
      warnings.push(`${own} is a fork. To post in ${parent} instead, ${remedy}.`);
    }
    if (facts.isArchived) throw new UsageError(`${facts.name} is archived, so nothing can be opened there.`);
    await check(destination, facts);
  } catch (error) {
    if (error instanceof UsageError && !(error instanceof ForgeRefusal)) throw error;
    warnings.push(`${destination.project.repository} could not be checked: ${messageOf(error)}`);
  }
  const { repository } = destination.project;
  if (named && !isSame(named, repository)) {
    warnings.push(`GITHUB_REPOSITORY names ${named}, but the target's own project is ${repository}.`);
  }
  return destination;
}

/** A fork's parent is posted to only if the user has `named` it, or else the checked-out branch pulls from it. */
async function isMeantFor(parent: string, fork: string, { repository }: Origin, named?: string): Promise<boolean> {
  if (isSame(named, parent)) return true;
  if (isSame(named, fork) || !repository) return false;
  // With no remote named, git takes the current branch's. It only prints the address.
  const address = await new Repository(repository).ask(['ls-remote', '--get-url']).catch(() => '');
  return isSame(parseAddress(address)?.path, parent);
}

/** Zero if the remote's commit has never been fetched, since then nothing can be told. */
async function commitsBeyond(tip: string, { repository, commit }: Origin): Promise<number> {
  const local = new Repository(repository ?? '');
  return commit && (await local.resolve(tip))
    ? Number(await local.ask(['rev-list', '--count', `${tip}..${commit}`]))
    : 0;
}

function ask<T>(project: Project, env: Env, ifMissing: string, question: (forge: Forge) => Promise<T>): Promise<T> {
  return question(forgeOf(project, { env, signal: new AbortController().signal }, PATIENCE_MS)).catch((error) => {
    const status = error instanceof ForgeRefusal && error.status;
    if (status === 401) throw new UsageError(badTokenMessage(project));
    throw status === 404 ? new UsageError(ifMissing) : error;
  });
}

function isSame(name: string | undefined, other: string): boolean {
  return name?.toLowerCase() === other.toLowerCase();
}
