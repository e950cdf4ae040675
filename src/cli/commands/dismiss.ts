import type { Command } from 'commander';
import type { SignOptions } from '../../client/control/remember.ts';
import { printable } from '../../reports/text.ts';
import { byOption, jsonOption, type OutputFlags, RUN_OR_BUNDLE } from '../options.ts';
import { present } from '../output.ts';
import { withOpened } from '../session.ts';

export function dismiss(program: Command): void {
  const command = program
    .command('dismiss')
    .description('record why a finding is no flaw, in a file that can be committed')
    .argument(...RUN_OR_BUNDLE)
    .argument('<id>', "the finding's id")
    .requiredOption('--reason <text>', 'why');
  withSigning(command).action((run: string, id: string, flags: SignOptions & OutputFlags & { reason: string }) =>
    withOpened(run, async (opened) => {
      const { dismiss } = await import('../../client/control/remember.ts');
      return present(await dismiss(opened, id, flags.reason, flags), flags, describeRemembered);
    }),
  );
}

export function withSigning(command: Command): Command {
  return command
    .option('--dismissals <file>', "the file to add to (default: the run's, or muster-dismissals.yaml)")
    .addOption(byOption())
    .addOption(jsonOption());
}

export function describeRemembered({ file, entry }: { file: string; entry: { id: string } }): string {
  return `${printable(`Recorded ${entry.id}. It holds, until its cited code changes, in audits given --dismissals ${file}`)}\n`;
}
