import type { CliCommand } from '../command.ts';
import { JSON_FLAG } from '../options.ts';
import { present } from '../output.ts';

export const diff: CliCommand = {
  name: 'diff',
  description: 'compare the findings, coverage and cost of two runs',
  arguments: [
    ['<before>', "a run, a bundle, or a report's JSON"],
    ['<after>', 'a run or a bundle'],
  ],
  flags: [JSON_FLAG],
  async run([before, after], flags, session) {
    const { diffRuns } = await import('../../client/inspect/diff.ts');
    const { renderComparison } = await import('../../terminal/comparison.ts');
    return present(await diffRuns(session, before, after), flags, renderComparison);
  },
};
