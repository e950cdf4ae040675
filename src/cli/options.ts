import { type Command, InvalidArgumentError, Option } from 'commander';
import { outwardActions } from '../contracts/actions.ts';
import { MAX_CONCURRENCY, MAX_UNIT_FILES, severities } from '../contracts/protocol.ts';

export const RUN_ARGUMENT = ['<run>', 'an id, the first letters of one, or "last"'] as const;
export const RUN_OR_BUNDLE = ['<run|file>', 'a run, or a bundle that `muster export` wrote'] as const;

export interface OutputFlags {
  json?: boolean;
}

export interface LimitFlags {
  budgetUsd?: number;
  budgetTokens?: number;
  concurrency?: number;
}

export interface LaunchFlags extends OutputFlags {
  dryRun?: boolean;
  detach?: boolean;
  yes?: boolean;
  sarif?: string;
  historyEvents?: number;
}

export function jsonOption(): Option {
  return new Option('--json', 'print one JSON document, and nothing else, on standard output');
}

export function byOption(): Option {
  return new Option('--by <name>', 'who decides, for the record (default: your user name)');
}

export function detachOption(): Option {
  return new Option('--detach', 'go on in the background');
}

export function failOnOption(): Option {
  return new Option('--fail-on <severity>', 'exit with 1 if a finding is this severe or worse').choices(severities);
}

export function withLimits(command: Command): Command {
  return command
    .option('--budget-usd <n>', 'the most that the whole run may cost', dollars)
    .option(
      '--budget-tokens <n>',
      'the most tokens that the whole run may use, such as 500k or 2m',
      wholeNumber(1, Number.MAX_SAFE_INTEGER),
    )
    .option('--concurrency <n>', 'how many agents work at once (default: 8)', wholeNumber(1, MAX_CONCURRENCY));
}

/** The options of every command that launches a run. */
export function withLaunchOptions(command: Command): Command {
  return withLimits(command)
    .option('--include <glob>', 'only these files; may be repeated', collect)
    .option('--exclude <glob>', 'not these files, which no agent can read either; may be repeated', collect)
    .option('--model <name>', 'the model to use')
    .option('--no-model', "run the playbook's rules alone")
    .option('--unit-files <n>', 'the most files given to one subagent', wholeNumber(1, MAX_UNIT_FILES))
    .option('--allow <action>', `let the run ask for ${outwardActions.join(', ')}; may be repeated`, allowed)
    .option(
      '--tools <file|server>',
      'a file of your own tools, or an MCP server of config.yaml; may be repeated',
      collect,
    )
    .option('--id <run>', 'name the run; if it exists with the same request, attach to it')
    .option('--dry-run', 'show files, units and an estimate, and call no model')
    .option('--fresh', 'reuse nothing from earlier runs')
    .addOption(detachOption())
    .option('-y, --yes', 'do not ask before a costly launch')
    .addOption(jsonOption())
    .addOption(new Option('--history-events <n>').argParser(wholeNumber(50, 40_000)).hideHelp());
}

/** Takes 1,500,000, 1_500_000, 1500k and 1.5m alike. */
export function wholeNumber(min: number, max: number): (text: string) => number {
  return (text) => {
    const [, digits, suffix = ''] =
      /^(\d+(?:\.\d+)?(?:e\d+)?)([km]?)$/.exec(text.toLowerCase().replace(/[,_](?=\d{3})/g, '')) ?? [];
    const value = Number(`${digits}${{ k: 'e3', m: 'e6' }[suffix] ?? ''}`);
    if (Number.isInteger(value) && value >= min && value <= max) return value;
    throw new InvalidArgumentError(
      `Give a whole number from ${min}${max < Number.MAX_SAFE_INTEGER ? ` to ${max.toLocaleString('en-US')}` : ' up'}.`,
    );
  };
}

function dollars(text: string): number {
  const value = Number(text.replace(/^\$/, ''));
  if (value > 0 && Number.isFinite(value)) return value;
  throw new InvalidArgumentError('Give an amount above zero, such as 2.50.');
}

function collect(value: string, earlier: string[] = []): string[] {
  return [...earlier, value];
}

function allowed(text: string, earlier: string[] = []): string[] {
  const kinds = text.split(',').map((kind) => kind.trim().replaceAll('-', '_'));
  if (kinds.every((kind) => outwardActions.some((known) => known === kind)))
    return [...new Set([...earlier, ...kinds])];
  throw new InvalidArgumentError(`Choose from ${outwardActions.join(', ')}.`);
}
