import { InvalidArgumentError } from 'commander';
import { messageOf } from '../../contracts/errors.ts';
import type { LaunchCommand } from '../kind.ts';

export const runCommand: LaunchCommand = {
  kind: 'workflow',
  arguments: ['workflow', 'path'],
  failOn: true,
  define: (program) =>
    program
      .command('run')
      .description('run a workflow of your own')
      .argument('<file>', 'TypeScript or JavaScript whose default export is a defineWorkflow(…)')
      .argument('[path]', 'the files that its subagents can read', '.')
      .option('--input <json>', "the workflow's second argument", json),
};

function json(text: string): unknown {
  try {
    return JSON.parse(text);
  } catch (error) {
    throw new InvalidArgumentError(`Give JSON, such as '{"limit": 5}' (${messageOf(error)}).`);
  }
}
