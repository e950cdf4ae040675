import type { DismissOptions } from '../../client/control/remember.ts';
import type { Flag } from '../../contracts/command.ts';
import { printable } from '../../reports/text.ts';
import { type CliCommand, runOrBundle } from '../command.ts';
import { BY, JSON_FLAG, type OutputFlags, RUN_OR_BUNDLE } from '../options.ts';
import { present } from '../output.ts';

export const REMEMBER_FLAGS: Flag[] = [
  ['--dismissals <file>', "the file to add to (default: the run's, or muster-dismissals.yaml)"],
  BY,
  JSON_FLAG,
];

export const dismiss: CliCommand<DismissOptions & OutputFlags & { reason: string }> = {
  name: 'dismiss',
  description: 'record why a finding is no flaw or an accepted risk, in a file that can be committed',
  arguments: [RUN_OR_BUNDLE, ['<id>', "the finding's id"]],
  flags: [
    ['--reason <text>', 'why', { required: true }],
    ['--accept-risk', 'the flaw is real, and is lived with'],
    ['--until <date>', 'the day on which this lapses, as YYYY-MM-DD'],
    ...REMEMBER_FLAGS,
  ],
  async run([run, id], flags, session) {
    const { dismiss } = await import('../../client/control/remember.ts');
    return present(await dismiss(await runOrBundle(session, run), id, flags.reason, flags), flags, describeRemembered);
  },
};

export function describeRemembered({ file, entry }: { file: string; entry: { id: string; until?: string } }): string {
  return `${printable(`Recorded ${entry.id}. It holds, until ${entry.until ? `${entry.until} or until ` : ''}its cited code changes, in audits given --dismissals ${file}`)}\n`;
}
