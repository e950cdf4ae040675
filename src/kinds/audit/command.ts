import type { LaunchCommand } from '../kind.ts';

export const auditCommand: LaunchCommand = {
  kind: 'audit',
  arguments: ['path'],
  failOn: true,
  define: (program) =>
    program
      .command('audit')
      .description('look for flaws in a repository or a folder')
      .argument('[path]', 'what to audit, uncommitted work included', '.')
      .option('--playbook <name|file>', 'security (the default), bugs, error-handling, or a YAML file')
      .option('--goal <text>', 'what to look for, in a sentence')
      .option('--since <ref>', 'only the files that have changed since HEAD parted from this commit')
      .option('--baseline <run|file>', 'mark findings as new or persisting; --fail-on then counts only new ones')
      .option('--dismissals <file>', 'apply the dismissals and lessons in this file')

      .option('--sarif <file>', 'also write the findings as SARIF'),
};
