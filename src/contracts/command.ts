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

/** `failOn` is `--fail-on`. */
export function flagOf(name: string): string {
  return `--${name.replace(/[A-Z]/g, (letter) => `-${letter.toLowerCase()}`)}`;
}

/** For a flag that may be repeated. */
export function collect(value: string, earlier: string[] = []): string[] {
  return [...earlier, value];
}

/** Takes 1,500,000, 1_500_000, 1500k and 1.5m alike. */
export function wholeNumber(min: number, max = Number.MAX_SAFE_INTEGER) {
  function parse(text: string): number {
    const [, digits, suffix = ''] =
      /^(\d+(?:\.\d+)?(?:e\d+)?)([km]?)$/.exec(text.toLowerCase().replace(/[,_](?=\d{3})/g, '')) ?? [];
    const value = Number(`${digits}${{ k: 'e3', m: 'e6' }[suffix] ?? ''}`);
    if (Number.isInteger(value) && value >= min && value <= max) return value;
    throw new Error(
      `Give a whole number from ${min}${max < Number.MAX_SAFE_INTEGER ? ` to ${max.toLocaleString('en-US')}` : ' up'}.`,
    );
  }
  return { parse };
}

export function dollars(text: string): number {
  const value = Number(text.replace(/^\$/, ''));
  if (value > 0 && Number.isFinite(value)) return value;
  throw new Error('Give an amount above zero, such as 2.50.');
}
