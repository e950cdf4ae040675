import { depths } from '../../contracts/choices.ts';
import { collect, FAIL_ON } from '../../contracts/command.ts';
import type { LaunchCommand } from '../kind.ts';

export const auditCommand: LaunchCommand = {
  kind: 'audit',
  name: 'audit',
  description: 'look for flaws in a repository or a folder',
  arguments: [['[path]', 'what to audit, uncommitted work included', { default: '.' }]],
  argumentNames: ['path'],
  flags: [
    ['--playbook <name|file>', 'security (the default), bugs, error-handling, or a YAML file'],
    ['--goal <text>', 'what to look for, in a sentence'],
    ['--depth <depth>', 'standard adds a survey, and deep reads the code again in other ways', { choices: depths }],
    ['--alerts <file>', "judge another scanner's SARIF, in place of searching; may be repeated", { parse: collect }],
    ['--since <ref>', 'only the files that have changed since HEAD parted from this commit'],
    ['--baseline <run|file>', 'mark findings as new or persisting; --fail-on then counts only new ones'],
    ['--dismissals <file>', 'apply the dismissals and lessons in this file'],
    FAIL_ON,
    ['--sarif <file>', 'also write the findings as SARIF'],
  ],
};
