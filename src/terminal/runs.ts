import type { RunRow } from '../contracts/browsing.ts';
import { counted } from '../contracts/collections.ts';
import { formatCompact, formatDuration, formatNumber } from '../reports/text.ts';
import { progressLine } from './progress.ts';
import { Screen, type TerminalStyle } from './screen.ts';
import { sheet, table } from './sheet.ts';

export function renderRuns(runs: RunRow[], style: TerminalStyle, now: number): string {
  if (runs.length === 0) return '';
  const rows = [
    ['RUN', 'STATUS', 'FINDINGS', 'AGE', 'PLAYBOOK', 'PATH'],
    ...runs.map(({ run, words, status, findings, createdAt, playbook, path }) => [
      run,
      status,
      words.findings === 'always' || (words.findings === 'if any' && findings > 0) ? formatNumber(findings) : '-',
      formatDuration(now - Date.parse(createdAt)),
      playbook,
      path,
    ]),
  ];
  return sheet([table(new Screen(style), rows)]);
}

export function renderStatus(summary: RunRow, style: TerminalStyle): string {
  const screen = new Screen(style);
  const { run, status, kind, words, playbook, path, reason, progress, findings, tokens } = summary;
  const lines = [
    ...screen.wrap('', `${screen.paint.bold(run)} is ${screen.paint.bold(status)}`),
    ...screen.prose('  ', `The ${kind} of ${path}, by the playbook ${playbook}`),
    ...screen.prose(
      '  ',
      progress
        ? progressLine(progress)
        : `${words.findings === 'always' ? `${counted(findings, 'finding')}, ` : ''}${formatCompact(tokens)} tokens`,
    ),
    ...screen.prose('  ', reason ?? '', screen.paint.yellow),
  ];
  return sheet([lines]);
}
