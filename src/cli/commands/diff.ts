import type { Command } from 'commander';
import { jsonOption, type OutputFlags } from '../options.ts';
import { present } from '../output.ts';
import { withSession } from '../session.ts';

export function diff(program: Command): void {
  program
    .command('diff')
    .description('compare the findings, coverage and cost of two runs')
    .argument('<before>', "a run, a bundle, or a report's JSON")
    .argument('<after>', 'a run or a bundle')
    .addOption(jsonOption())
    .action((before: string, after: string, flags: OutputFlags) =>
      withSession(async (session) => {
        const [{ diffRuns }, { renderComparison }] = await Promise.all([
          import('../../client/inspect/diff.ts'),
          import('../../terminal/comparison.ts'),
        ]);
        return present(await diffRuns(session, before, after), flags, renderComparison);
      }),
    );
}
