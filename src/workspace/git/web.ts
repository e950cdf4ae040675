import type { Web } from '../../contracts/manifest.ts';
import type { Origin } from '../../contracts/snapshot.ts';
import { Repository } from './repository.ts';
import { changedFrom } from './since.ts';

/** An address of HTTP or SSH, or in scp's form, without its user and password. */
const REMOTE =
  /^(?:(https?|ssh|git):\/\/(?:[^/]*@)?([\w.-]+)(:\d+)?\/|(?:[\w.-]+@)?([\w-]+\.[\w.-]+):\/?)([\w.~/-]+?)(?:\.git)?\/?$/;

/** By a word in the host's name. Any other host is taken to follow GitHub. */
const LAYOUTS: [host: RegExp, folder: string, lines: string][] = [
  [/gitlab/, '-/blob', '#LSTART-END'],
  [/bitbucket/, 'src', '#lines-START:END'],
  [/gitea|forgejo|codeberg/, 'src/commit', '#LSTART-LEND'],
  [/./, 'blob', '#LSTART-LEND'],
];

/** Where a browser finds the commit's files, if `origin` tells. */
export async function webOf(path: string, { repository, commit }: Origin): Promise<Web | undefined> {
  if (!repository || !commit) return undefined;
  const remote = await new Repository(repository).ask(['config', '--get', 'remote.origin.url']);
  const [, scheme = '', named, port = '', inScpForm, project] = REMOTE.exec(remote) ?? [];
  const host = named ?? inScpForm;
  const [, folder, lines] = LAYOUTS.find(([pattern]) => pattern.test(host ?? '')) ?? [];
  if (!lines || /azure|visualstudio/.test(host ?? '')) return undefined;
  const site = scheme.startsWith('http') ? `${scheme}://${host}${port}` : `https://${host}`;
  return { files: `${site}/${project}/${folder}/${commit}`, lines, uncommitted: await changedFrom(path, commit) };
}
