import type { Severity } from '../contracts/findings.ts';
import type { Report } from '../contracts/report.ts';
import { printable, printableLines } from './text.ts';

// GitHub's limits.
const MAX_DESCRIPTION_CHARS = 1024;
const MAX_MESSAGE_CHARS = 4000;

export const grades: Record<Severity, { level: string; score: string }> = {
  critical: { level: 'error', score: '9.5' },
  high: { level: 'error', score: '8.0' },
  medium: { level: 'warning', score: '5.5' },
  low: { level: 'note', score: '2.0' },
  info: { level: 'note', score: '0.0' },
};

export type Check = Report['checks'][number];

export function rule({ id, severity, description, cwe }: Check) {
  const text = description.replace(/\s+/g, ' ').trim() || id;
  const [firstSentence = text] = text.split(/(?<=[.!?]) (?=[A-Z])/);
  return {
    id,
    shortDescription: { text: clip(printable(firstSentence), MAX_DESCRIPTION_CHARS) },
    fullDescription: { text: clip(printable(text), MAX_DESCRIPTION_CHARS) },
    help: { text: clip(printable(text), MAX_MESSAGE_CHARS) },
    defaultConfiguration: { level: grades[severity].level },
    properties: {
      tags: cwe ? ['security', `external/cwe/cwe-${`${cwe}`.padStart(3, '0')}`] : [],
      'security-severity': grades[severity].score,
    },
  };
}

type Region = Partial<Record<'startLine' | 'endLine' | 'startColumn' | 'endColumn', number>>;

export function location(
  { path, startLine, endLine, startColumn, endColumn }: Region & { path: string },
  prefix: string,
) {
  const uri = (prefix + path).toWellFormed().split('/').map(encodeURIComponent).join('/');
  return {
    physicalLocation: {
      artifactLocation: { uri },
      ...(startLine && { region: { startLine, endLine, startColumn, endColumn } }),
    },
  };
}

/** In a SARIF message, square brackets make links and braces make placeholders. */
export function message(text: string): { text: string } {
  const plain = clip(printableLines(text).join('\n'), MAX_MESSAGE_CHARS);
  return { text: plain.replace(/[\\[\]]/g, '\\$&').replace(/[{}]/g, '$&$&') };
}

function clip(text: string, maxChars: number): string {
  return text.length <= maxChars ? text : `${text.slice(0, maxChars - 1).toWellFormed()}…`;
}
