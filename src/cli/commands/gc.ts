import type { Command } from 'commander';
import type { Collected, Retention } from '../../client/maintenance/gc.ts';
import { counted } from '../../contracts/collections.ts';
import { jsonOption, type OutputFlags, wholeNumber } from '../options.ts';
import { present, withWaitNotice } from '../output.ts';
import { withSession } from '../session.ts';

export function gc(program: Command): void {
  program
    .command('gc')
    .description('remove old runs that have ended, and whatever no other run needs')
    .option('--older-than <days>', 'only runs launched at least this long ago', wholeNumber(0, 36_500), 30)
    .option('--keep <n>', 'keep this many of the newest runs, however old', wholeNumber(0, 1e6), 10)
    .option('--dry-run', 'say what would go, and remove nothing')
    .addOption(jsonOption())
    .action((flags: Retention & OutputFlags) =>
      withSession(async (session) => {
        const { collectGarbage } = await import('../../client/maintenance/gc.ts');
        return present(
          await withWaitNotice('Finding what no run needs', collectGarbage(session, flags)),
          flags,
          (collected) => describe(collected, flags),
        );
      }),
    );
}

function describe(
  { runs, keptRuns, artifacts, reuseEntries, folders, deferred }: Collected,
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
    ...(deferred
      ? ['A launch or a run is at work, so artifacts and caches stay. Try again a minute after it stops.']
      : []),
  ];
  return `${lines.join('\n')}\n`;
}
