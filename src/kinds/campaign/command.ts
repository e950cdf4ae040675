import { depths } from '../../contracts/choices.ts';
import { FAIL_ON } from '../../contracts/command.ts';
import type { LaunchCommand } from '../kind.ts';

export const campaignCommand: LaunchCommand = {
  kind: 'campaign',
  name: 'campaign',
  description: 'run one audit or migration over many repositories, with one budget and one report',
  arguments: [['<file>', 'a YAML file that names the playbook and the repositories']],
  argumentNames: ['file'],
  flags: [
    ['--depth <depth>', 'of an audit', { choices: depths }],
    ['--baseline <run>', 'an earlier campaign: mark findings as new or persisting'],
    FAIL_ON,
    ['--branch <name>', "of a migration (default: muster/ and the playbook's name)"],
    ['--until-merged', 'of a migration: open pull requests, and follow them'],
    ['--no-sandbox', "run setup and a model's code with no sandbox"],
  ],
};
