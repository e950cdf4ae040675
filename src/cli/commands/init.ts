import type { CliCommand } from '../command.ts';
import { Exit } from '../exit.ts';
import { JSON_FLAG, type OutputFlags } from '../options.ts';
import { printJson, say } from '../output.ts';

const templates = ['audit', 'migration', 'campaign', 'workflow', 'tools'] as const;

export const init: CliCommand<OutputFlags, [(typeof templates)[number], string?]> = {
  name: 'init',
  description: 'write a playbook, a campaign, a workflow or a file of tools to start from',
  arguments: [
    ['[kind]', 'what to write', { choices: templates, default: 'audit' }],
    ['[file]', 'where to write it'],
  ],
  flags: [JSON_FLAG],
  standalone: true,
  async run([template, file], { json }) {
    const { scaffold } = await import('../../client/maintenance/scaffold.ts');
    const written = await scaffold(template, file);
    if (json) printJson(written);
    say(`Wrote ${written.file}. Edit it, then: ${written.next}`);
    return Exit.complete;
  },
};
