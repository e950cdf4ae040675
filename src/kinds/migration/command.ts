import { collect } from '../../contracts/command.ts';
import type { LaunchCommand } from '../kind.ts';

export const migrateCommand: LaunchCommand = {
  kind: 'migration',
  name: 'migrate',
  description: "fix an audit's findings, or change many files; test it, and ask for a branch",
  arguments: [['[path]', 'a git repository or a folder of one, as it is at HEAD (default: .)']],
  argumentNames: ['path'],
  flags: [
    ['--playbook <name|file>', 'commonjs-to-esm, jest-to-node-test, node-protocol, unittest-to-pytest, or a YAML file'],
    ['--goal <text>', 'what to change, in a sentence'],
    ['--test <command>', "shows a unit to be right; {files} stands for the unit's files"],
    ['--setup <command>', 'installs what the test needs, such as `npm ci`: it sees only committed files'],
    ['--from <run|file>', "fix that audit's confirmed findings, in its path unless one is given"],
    ['--finding <id>', 'with --from: only this finding; may be repeated', { parse: collect }],
    ['--branch <name>', "the branch to ask for (default: muster/ and the playbook's name)"],
    ['--split <by>', 'a branch for each owner in CODEOWNERS, or each folder', { choices: ['owners', 'folders'] }],
    ['--review-plan', 'ask before following the plan'],
    ['--review-pilot', 'ask before going on from the first unit'],
    ['--until-merged', 'ask to open a pull request, and to update it until it is merged or closed'],
    ['--no-sandbox', "run a model's code with no sandbox"],
  ],
};
