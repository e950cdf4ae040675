import type { Label } from '../contracts/evaluation.ts';

/** The names under which people keep each field, without case, spaces or punctuation. */
const NAMES = {
  path: ['path', 'file', 'filepath', 'filename'],
  lines: ['lines', 'line', 'linenumber', 'linerange'],
  startLine: ['startline', 'linestart', 'start'],
  endLine: ['endline', 'lineend', 'end'],
  check: ['check', 'checks', 'checkid'],
  cwe: ['cwe', 'cwes', 'cweid'],
  label: ['label', 'realordecoy'],
  real: ['real', 'isreal', 'vulnerable'],
  decoy: ['decoy', 'isdecoy'],
};
type Field = keyof typeof NAMES;
type Fields = Partial<Record<Field, string>>;

const BLANK = /^(|-|–|n\/?a|none|null)$/i;
const YES = /^(true|yes|y|1)$/i;
const NO = /^(false|no|n|0)$/i;
const RANGE = /^L?(\d+)(?:[.,]00?)?(?:\s*(?:[-–—−]|\.\.|to)\s*L?(\d+))?$/i;

/** Why one row is no label. */
export class LabelProblem extends Error {}

export function fieldNamed(name: string): Field | undefined {
  const bare = name.toLowerCase().replace(/[^a-z]/g, '');
  return (Object.keys(NAMES) as Field[]).find((field) => NAMES[field].includes(bare));
}

/** Other fields are the user's notes. None that counts has a default, so a misspelt name cannot pass unnoticed. */
export function labelOf(row: [name: string, value: unknown][]): Label {
  const fields = fieldsInRow(row);
  if (!fields.path) throw new LabelProblem('it has no path');
  const checks = listIn(fields.check?.toLowerCase());
  const cwes = listIn(fields.cwe?.replace(/cwe[-–:_ ]*/gi, '').replace(/[.,]00?$/, '')).map(cweOf);
  const path = fields.path.replaceAll('\\', '/').replace(/^(\.\/)+/, '');
  return { path, lines: linesOf(fields), checks, cwes, real: isReal(fields) };
}

function fieldsInRow(row: [string, unknown][]): Fields {
  const fields: Fields = {};
  for (const [name, value] of row) {
    const field = fieldNamed(name);
    const text = (Array.isArray(value) ? value.join(field === 'lines' ? '-' : ' ') : String(value ?? '')).trim();
    if (!field || BLANK.test(text)) continue;
    if ((fields[field] ?? text) !== text) throw new LabelProblem(`it gives ${field} twice; keep one`);
    fields[field] = text;
  }
  return fields;
}

function linesOf({ lines, startLine, endLine }: Fields): Label['lines'] {
  const given = [lines ?? startLine, endLine].flatMap((text) => text?.replace(/^(\d+)[.,]00?$/, '$1') ?? []).join('-');
  if (!lines && !startLine) throw new LabelProblem('it needs lines, such as 15, 15-18 or all');
  if (/^all$/i.test(given)) return null;
  const [, first, last = first] = RANGE.exec(given) ?? [];
  if (Number(first) >= 1 && Number(first) <= Number(last)) return { startLine: Number(first), endLine: Number(last) };
  const hint = 'If a spreadsheet made a date of a range, use the columns startLine and endLine';
  throw new LabelProblem(`${quoted(given)} is not a line or a range of lines, such as 15 or 15-18. ${hint}`);
}

function isReal({ label, real, decoy }: Fields): boolean {
  const answers = new Set([
    ...(label ? [truthOf(label, /^real$/i, /^decoy$/i, 'real or decoy')] : []),
    ...(real ? [truthOf(real, YES, NO, 'true or false')] : []),
    ...(decoy ? [truthOf(decoy, NO, YES, 'true or false')] : []),
  ]);
  if (answers.size === 0) throw new LabelProblem('it needs a label: real or decoy');
  if (answers.size > 1) throw new LabelProblem('it is called both real and a decoy; keep one');
  return answers.has(true);
}

function truthOf(text: string, real: RegExp, decoy: RegExp, expected: string): boolean {
  if (real.test(text) || decoy.test(text)) return real.test(text);
  throw new LabelProblem(`${quoted(text)} must be ${expected}`);
}

function cweOf(text: string): number {
  if (/^0*[1-9]\d{0,4}$/.test(text)) return Number(text);
  throw new LabelProblem(`${quoted(text)} is not a CWE, such as 89 or CWE-89`);
}

function listIn(text = ''): string[] {
  return text.split(/[\s,;|]+/).filter(Boolean);
}

function quoted(text: string): string {
  return JSON.stringify(text.slice(0, 80));
}
