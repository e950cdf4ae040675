import { outwardActions } from '../contracts/actions.ts';
import { MAX_UNIT_FILES } from '../contracts/choices.ts';
import { collect, dollars, type Flag, wholeNumber } from '../contracts/command.ts';
import { MAX_CONCURRENCY } from '../contracts/protocol/run-state.ts';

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

export const JSON_FLAG: Flag = ['--json', 'print one JSON document, and nothing else, on standard output'];
export const BY: Flag = ['--by <name>', 'who decides, for the record (default: your user name)'];
export const DETACH: Flag = ['--detach', 'go on in the background'];

export const LIMITS: Flag[] = [
  ['--budget-usd <n>', 'the most that the whole run may cost', { parse: dollars }],
  ['--budget-tokens <n>', 'the most tokens that the whole run may use, such as 500k or 2m', wholeNumber(1)],
  ['--concurrency <n>', 'how many agents work at once (default: 8)', wholeNumber(1, MAX_CONCURRENCY)],
];

/** Of every command that launches a run. */
export const LAUNCH: Flag[] = [
  ...LIMITS,
  ['--include <glob>', 'only these files; may be repeated', { parse: collect }],
  ['--exclude <glob>', 'not these files, which no agent can read either; may be repeated', { parse: collect }],
  ['--model <name>', 'the model to use'],
  ['--no-model', "run the playbook's rules alone"],
  ['--unit-files <n>', 'the most files given to one subagent', wholeNumber(1, MAX_UNIT_FILES)],
  ['--allow <action>', `let the run ask for ${outwardActions.join(', ')}; may be repeated`, { parse: allowed }],
  [
    '--tools <file|server>',
    'a file of your own tools, or an MCP server of config.yaml; may be repeated',
    { parse: collect },
  ],
  ['--id <run>', 'name the run; if it exists with the same request, attach to it'],
  ['--dry-run', 'show files, units and an estimate, and call no model'],
  ['--fresh', 'reuse nothing from earlier runs'],
  DETACH,
  ['-y, --yes', 'do not ask before a costly launch'],
  JSON_FLAG,
  ['--history-events <n>', '', { ...wholeNumber(50, 40_000), hidden: true }],
];

function allowed(text: string, earlier: string[] = []): string[] {
  const kinds = text.split(',').map((kind) => kind.trim().replaceAll('-', '_'));
  if (kinds.every((kind) => outwardActions.some((known) => known === kind)))
    return [...new Set([...earlier, ...kinds])];
  throw new Error(`Choose from ${outwardActions.join(', ')}.`);
}
