import type { LaunchCommand } from '../kind.ts';

export const migrateCommand: LaunchCommand = {
  kind: 'migration',
  arguments: ['path'],

  define: (program) =>
    program
      .command('migrate')
      .description('change many files, test the result, and ask to put it on a branch')
      .argument('[path]', 'a git repository or a folder of one, as it is at HEAD (default: .)')
      .option('--playbook <name|file>', 'jest-to-node-test, node-protocol, or a YAML file')
      .option('--goal <text>', 'what to change, in a sentence')
      .option('--test <command>', "shows a unit to be right; {files} stands for the unit's files")
      .option('--setup <command>', 'installs what the test needs, such as `npm ci`: it sees only committed files')
      .option('--from <run|file>', "fix that audit's confirmed findings, in its path unless one is given")
      .option('--branch <name>', "the branch to ask for (default: muster/ and the playbook's name)")
      .option('--review-pilot', 'ask before going on from the first unit')
      .option('--no-sandbox', "run a model's code with no sandbox"),
};
