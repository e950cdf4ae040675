import { UsageError } from '../../contracts/errors.ts';
import { readBatches, type Source } from '../source.ts';
import { withinTimeLimit } from './time-limit.ts';

const BATCH_BYTES = 512 * 1024;

/** The files in which a playbook's expression matches, with the line of the first match. A model's sees no secrets. */
export async function firstMatches(
  source: Source,
  regex: RegExp,
  paths: string[],
  view: 'real' | 'masked' = 'real',
): Promise<Map<string, number>> {
  const found = new Map<string, number>();
  for await (const files of readBatches(source, paths, BATCH_BYTES)) {
    const finished = withinTimeLimit(() => {
      for (const { path, lines, real = lines } of files) {
        const text = (view === 'real' ? real : lines).join('\n');
        const index = text.search(regex);
        if (index >= 0) found.set(path, text.slice(0, index).split('\n').length);
      }
      return found;
    });
    if (!finished) throw new UsageError(`The playbook's expression /${regex.source}/ takes too long. Simplify it.`);
  }
  return found;
}
