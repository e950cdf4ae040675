import { Argument, type Command, InvalidArgumentError, Option } from 'commander';
import type { OpenedRun } from '../client/inspect/open.ts';
import type { Session } from '../client/session.ts';
import type { CommandSpec, Flag } from '../contracts/command.ts';
import { messageOf } from '../contracts/errors.ts';
import type { Manifest } from '../contracts/manifest.ts';
import type { OutputFlags } from './options.ts';
import { say } from './output.ts';

/** `run` imports what it needs, so that `--help` and the commands that only read start at once. */
export interface CliCommand<Flags = OutputFlags, Args = [string, string]> extends CommandSpec {
  /** Returns the exit status. */
  run(args: Args, flags: Flags, session: Session): Promise<number>;
  /** For a command that must work whatever the configuration is. It gets no session. */
  standalone?: true;
}

export function register(
  program: Command,
  { name, description, run, standalone, ...spec }: CliCommand<never, never>,
): void {
  const command = program.command(name).description(description);
  for (const [syntax, help, { choices, default: usual } = {}] of spec.arguments ?? []) {
    const argument = new Argument(syntax, help).default(usual);
    command.addArgument(choices ? argument.choices(choices) : argument);
  }
  for (const flag of spec.flags ?? []) command.addOption(optionOf(flag));
  command.action(async () => {
    const session = standalone ? undefined : await (await import('../client/session.ts')).Session.open({ notify: say });
    process.exitCode = await run(command.processedArgs as never, command.opts() as never, session as Session);
    await session?.close();
  });
}

function optionOf([syntax, help, { choices, default: usual, required, conflicts, hidden, parse } = {}]: Flag): Option {
  const option = new Option(syntax, help).default(usual).conflicts(conflicts ?? []);
  option.makeOptionMandatory(required === true).hideHelp(hidden === true);
  if (!parse) return choices ? option.choices(choices) : option;
  return option.argParser<unknown>((text, earlier) => {
    try {
      return parse(text, earlier as never);
    } catch (error) {
      throw new InvalidArgumentError(messageOf(error));
    }
  });
}

export async function manifestOf(session: Session, name: string): Promise<Manifest> {
  return (await import('../record/runs.ts')).findRun(session, name);
}

/** For commands that only read, and so take a bundle too. */
export async function runOrBundle(session: Session, name: string): Promise<OpenedRun> {
  return (await import('../client/inspect/open.ts')).openRun(session, name);
}
