import { severities } from './choices.ts';

/** A command as `--help` shows it. */
export interface CommandSpec {
  name: string;
  description: string;
  arguments?: (readonly [name: string, description: string, settings?: Pick<FlagSettings, 'choices' | 'default'>])[];
  flags?: Flag[];
}

export type Flag = readonly [syntax: string, description: string, settings?: FlagSettings];

interface FlagSettings {
  choices?: readonly string[];
  default?: unknown;
  required?: boolean;
  conflicts?: string;
  hidden?: true;
  /** Throws an error that says what to give. `earlier` is the value so far, for a flag that may be repeated. */
  parse?(text: string, earlier: never): unknown;
}

export const FAIL_ON: Flag = [
  '--fail-on <severity>',
  'exit with 1 if a finding is this severe or worse',
  { choices: severities },
];

/** For a flag that may be repeated. */
export function collect(value: string, earlier: string[] = []): string[] {
  return [...earlier, value];
}
