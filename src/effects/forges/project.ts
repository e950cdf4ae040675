// Which project a repository is. A token goes only to a forge's public host, or to an address that the user gave: never to
// one that a repository names.

import { UsageError } from '../../contracts/errors.ts';
import type { Origin } from '../../contracts/snapshot.ts';
import { pushAddress } from '../remote.ts';
import type { Project } from './forge.ts';
import { forgeKindOf } from './index.ts';

const GITHUB_API = 'https://api.github.com';
const OWNER_AND_NAME = /^[\w.-]+\/[\w.-]+$/;

/** The forges whose API is under their site. */
const SITES = [
  { forge: 'gitlab', variable: 'GITLAB_HOST', usual: 'https://gitlab.com', api: '/api/v4', hasGroups: true },
  { forge: 'gitea', variable: 'GITEA_SERVER_URL', usual: 'https://gitea.com', api: '/api/v1', hasGroups: false },
] as const;

interface Address {
  host: string;
  /** Present for HTTP, and empty for the scheme's own. */
  webPort?: string;
  path: string;
}

/**
 * The project that `origin` names. GITHUB_REPOSITORY counts only where that does not tell, since in GitHub Actions it
 * names the workflow's repository, whatever was checked out.
 */
export async function findProject(origin: Pick<Origin, 'repository'>, env: NodeJS.ProcessEnv): Promise<Project> {
  const named = env.GITHUB_REPOSITORY;
  const remote = await pushAddress(origin).catch((error) => {
    if (!named) throw error;
    return '';
  });
  const address = parseAddress(remote);
  const elsewhere = address && projectOnSite(address, env);
  // With no token for its own forge, it is taken for a mirror of the project that is named.
  if (elsewhere && (!named || env[forgeKindOf(elsewhere).tokenVariables[0]])) return elsewhere;

  const api = env.GITHUB_API_URL?.replace(/\/+$/, '') || GITHUB_API;
  if (!URL.canParse(api)) throw new UsageError(`GITHUB_API_URL is no address. Set it to one such as ${GITHUB_API}.`);
  const { host = '', path = '' } = address ?? {};
  const isOnGitHub = /^(ssh\.)?github\.com$/.test(host) || [host, `api.${host}`].includes(new URL(api).hostname);
  if (OWNER_AND_NAME.test(path) && (isOnGitHub || (!named && api !== GITHUB_API))) return { api, repository: path };
  if (!named) {
    throw new UsageError(
      `${remote} is not on github.com, nor on another forge that is set up. For your own server, set GITLAB_HOST, ` +
        'GITEA_SERVER_URL or GITHUB_API_URL. For a mirror of a project on GitHub, set GITHUB_REPOSITORY (owner/name).',
    );
  }
  if (OWNER_AND_NAME.test(named)) return { api, repository: named };
  throw new UsageError('GITHUB_REPOSITORY names no project. Set it to owner/name.');
}

function projectOnSite({ host, webPort, path }: Address, env: NodeJS.ProcessEnv): Project | undefined {
  for (const { forge, variable, usual, api, hasGroups } of SITES) {
    const site = siteAt(variable, env[variable]?.trim() || usual);
    const folder = site.pathname.replace(/\/+$/, '');
    const isThere =
      webPort === undefined
        ? [site.hostname, `ssh.${site.hostname}`, `altssh.${site.hostname}`].includes(host)
        : host === site.hostname && webPort === site.port && `/${path}`.startsWith(`${folder}/`);
    // An address for SSH lacks the folder under which a site may be served.
    const repository = webPort === undefined ? path : path.slice(folder.length);
    if (isThere && (OWNER_AND_NAME.test(repository) || (hasGroups && repository.includes('/'))))
      return { forge, api: site.origin + folder + api, repository };
  }
  return undefined;
}

function siteAt(variable: string, given: string): URL {
  const address = given.includes('://') ? given : `https://${given}`;
  if (/^https?:/i.test(address) && URL.canParse(address)) return new URL(address);
  throw new UsageError(`${variable} is no address. Set it to one such as https://git.example.com.`);
}

/** Of a remote's address, in any of git's forms. */
export function parseAddress(address: string): Address | undefined {
  const [, scheme, host, port = '', path] =
    /^(?:(\w+):\/\/)?(?:[^@/]+@)?([^:/]+)(?::(\d+))?[:/]([\w.-]+(?:\/[\w.-]+?)+)(?:\.git)?\/?$/.exec(address) ?? [];
  if (!host || !path || /(^|\/)\.\.?(\/|$)/.test(path)) return undefined;
  const usualPort = scheme === 'https' ? '443' : scheme === 'http' ? '80' : undefined;
  return { host: host.toLowerCase(), path, ...(usualPort && { webPort: port === usualPort ? '' : port }) };
}
