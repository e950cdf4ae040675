import { FAIL_ON } from '../../contracts/command.ts';
import { messageOf } from '../../contracts/errors.ts';
import type { LaunchCommand } from '../kind.ts';

export const runCommand: LaunchCommand = {
  kind: 'workflow',
  name: 'run',
  description: 'run a workflow of your own',
  arguments: [
    ['<file>', 'TypeScript or JavaScript whose default export is a defineWorkflow(…)'],
    ['[path]', 'the files that its subagents can read', { default: '.' }],
  ],
  argumentNames: ['workflow', 'path'],
  flags: [['--input <json>', "the workflow's second argument", { parse: json }], FAIL_ON],
};

function json(text: string): unknown {
  try {
    return JSON.parse(text);
  } catch (error) {
    throw new Error(`Give JSON, such as '{"limit": 5}' (${messageOf(error)}).`);
  }
}
