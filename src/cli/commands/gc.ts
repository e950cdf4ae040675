import type { Collected, Retention } from '../../client/maintenance/gc.ts';
import { counted } from '../../contracts/collections.ts';
import { wholeNumber } from '../../contracts/command.ts';
import { printable } from '../../reports/text.ts';
import type { CliCommand } from '../command.ts';
import { JSON_FLAG, type OutputFlags } from '../options.ts';
import { present, withWaitNotice } from '../output.ts';

export const gc: CliCommand<Retention & OutputFlags> = {
  name: 'gc',
  description: 'remove old runs that have ended, and whatever no other run needs',
  flags: [
    ['--older-than <days>', 'only runs launched at least this long ago', { ...wholeNumber(0, 36_500), default: 30 }],
    ['--keep <n>', 'keep this many of the newest runs, however old', { ...wholeNumber(0, 1e6), default: 10 }],
    ['--dry-run', 'say what would go, and remove nothing'],
    JSON_FLAG,
  ],
  async run(_, flags, session) {
    const { collectGarbage } = await import('../../client/maintenance/gc.ts');
    const collected = await withWaitNotice('Finding what no run needs', collectGarbage(session, flags));
    return present(collected, flags, () => describe(collected, flags));
  },
};

function describe(
  { runs, keptRuns, artifacts, reuseEntries, folders, deferred, damage }: Collected,
  { dryRun }: Retention,
): string {
  const counts = [
    counted(runs.length, 'run'),
    counted(artifacts, 'artifact'),
    counted(reuseEntries, 'reuse entry', 'reuse entries'),
    counted(folders, 'cached folder'),
  ];
  const lines = [
    ...runs,
    `${dryRun ? 'Would remove' : 'Removed'} ${counts.join(', ')}. ${counted(keptRuns, 'run')} kept.`,
    ...(damage.length > 0
      ? [...damage.map(printable), 'Artifacts stay until what is damaged has been restored or removed.']
      : []),
    ...(deferred
      ? ['A launch or a run is at work, so artifacts and caches stay. Try again a minute after it stops.']
      : []),
  ];
  return `${lines.join('\n')}\n`;
}
