import { type Block, oneLine } from '../../../agents/prompt.ts';
import type { SnapshotFile, Span } from '../../../contracts/snapshot.ts';
import type { Source } from '../../../workspace/source.ts';

const MAX_TOKENS = 750;
const MAX_FILES = 200;
const BANNER_LINES = 6;
const MEDIA = /\.(?:png|jpe?g|gif|webp|ico|svg|woff2?|ttf|eot|otf)$/i;

/** What lies beside a program that is shown whole, the shallowest first. A library has the line that gives its version. */
export async function otherFiles(source: Source, program: Span[]): Promise<Block> {
  const shown = new Set(program.map(({ path }) => path));
  const depthOf = ({ path }: SnapshotFile) => path.split('/').length;
  const others = source.files.filter(({ path }) => !shown.has(path) && !MEDIA.test(path));
  async function describe({ path, foreign, unreadable }: SnapshotFile) {
    const { lines = [] } = foreign && !unreadable && path.endsWith('.js') ? await source.read(path) : {};
    const at = lines.slice(0, BANNER_LINES).findIndex((line) => /^\W*[/*].{0,100}\d\.\d/.test(line));
    const banner = at < 0 ? '' : ` ${at + 1}|${lines[at]?.slice(0, 110).toWellFormed()}`;
    return oneLine(unreadable || foreign ? `${path} (${unreadable ?? foreign})${banner}` : path);
  }
  return {
    heading: 'Other files, which you need not read or list as skipped',
    items: await Promise.all(
      others
        .sort((a, b) => depthOf(a) - depthOf(b))
        .slice(0, MAX_FILES)
        .map(describe),
    ),
    allowance: { tokens: MAX_TOKENS, otherwise: 'use list_files' },
  };
}
