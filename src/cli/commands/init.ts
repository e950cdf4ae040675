import { Argument, type Command } from 'commander';
import { Exit } from '../exit.ts';
import { jsonOption, type OutputFlags } from '../options.ts';
import { printJson, say } from '../output.ts';

export function init(program: Command): void {
  program
    .command('init')
    .description('write a playbook, a workflow or a file of tools to start from')
    .addArgument(
      new Argument('[kind]', 'what to write').choices(['audit', 'migration', 'workflow', 'tools']).default('audit'),
    )
    .argument('[file]', 'where to write it')
    .addOption(jsonOption())
    .action(
      async (kind: 'audit' | 'migration' | 'workflow' | 'tools', file: string | undefined, { json }: OutputFlags) => {
        const { scaffold } = await import('../../client/maintenance/scaffold.ts');
        const written = await scaffold(kind, file);
        if (json) printJson(written);
        say(`Wrote ${written.file}. Edit it, then: ${written.next}`);
        process.exitCode = Exit.complete;
      },
    );
}
