import { Command } from 'commander';
import { version } from '../contracts/package.ts';
import { register } from './command.ts';
import { commandGroups } from './commands/index.ts';

const EPILOGUE = `
A <run> is a run's id, its first letters, or "last".

Examples:
  muster audit --dry-run                         what it would cost
  muster audit --budget-usd 5                    find flaws
  muster migrate --from last --test 'npm test'   fix them, each with a test
  muster show last a1                            read the change
  muster approve last a1                         put it on a branch

Exit status:
  0  complete
  1  findings at or above --fail-on, or a replay mismatch
  2  bad usage, input or configuration, or a refused decision
  3  incomplete, paused, cancelled or failed
  4  waiting for a decision`;

export function createProgram(): Command {
  const program = new Command('muster')
    .description('Send isolated subagents over a repository, durably, and get a report that can be trusted.')
    .version(version, undefined, 'print the version')
    .helpOption(undefined, 'show this help')
    .showHelpAfterError('Add --help to see the usage.')
    .addHelpText('after', EPILOGUE)
    .configureHelp({
      minWidthToWrap: 12,
      subcommandTerm: (command) => `${command.name()} ${command.usage().replace('[options]', '').trim()}`,
    })
    .exitOverride();
  for (const [heading, commands] of Object.entries(commandGroups)) {
    program.commandsGroup(heading);
    for (const command of commands) register(program, command);
  }
  return program.helpCommand('help [command]', "show a command's arguments and options");
}
