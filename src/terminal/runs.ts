import type { RunRow } from '../contracts/browsing.ts';
import { counted } from '../contracts/collections.ts';
import { describeRuns } from '../reports/outcomes.ts';
import { formatCompact, formatDuration, formatNumber, formatUsd } from '../reports/text.ts';
import { describeCharge } from '../reports/wording.ts';
import { progressLine } from './progress.ts';
import { Screen, type TerminalStyle } from './screen.ts';
import { sheet, table } from './sheet.ts';

export function renderRuns(runs: RunRow[], style: TerminalStyle, now: number): string {
  if (runs.length === 0) return '';
  const rows = [
    ['RUN', 'STATUS', 'FINDINGS', 'AGE', 'PLAYBOOK', 'PATH'],
    ...runs.map(({ run, words, status, damage, findings, createdAt, playbook, path }) => [
      run,
      damage ? 'damaged' : status,
      !damage && countsFindings({ words, findings }) ? formatNumber(findings) : '-',
      playbook ? formatDuration(now - Date.parse(createdAt)) : '-',
      playbook,
      path,
    ]),
  ];
  const screen = new Screen(style);
  return sheet([table(screen, rows), runs.flatMap(({ damage = '' }) => screen.prose('', damage, screen.paint.yellow))]);
}

export function renderStatus(summary: RunRow, style: TerminalStyle): string {
  const screen = new Screen(style);
  const { run, status, kind, playbook, path, reason, progress, runs, findings, tokens, costUsd, charged, damage } =
    summary;
  const found = countsFindings(summary) ? `${counted(findings, 'finding')}, ` : '';
  const figures = progress && !runs ? progressLine(progress) : `${found}${formatCompact(tokens)} tokens`;
  const lines = [
    ...screen.wrap('', `${screen.paint.bold(run)} is ${screen.paint.bold(damage ? 'damaged' : status)}`),
    ...screen.prose('  ', `The ${kind} of ${path}, by the playbook ${playbook}`),
    ...screen.prose('  ', runs ? describeRuns(runs) : ''),
    ...screen.prose('  ', damage ? '' : `${figures}${costUsd ? `, ${formatUsd(costUsd)}` : ''}`),
    ...screen.prose('  ', charged ? describeCharge(charged) : '', screen.paint.dim),
    ...screen.prose('  ', reason ?? '', screen.paint.yellow),
  ];
  return sheet([lines]);
}

function countsFindings({ words, findings }: Pick<RunRow, 'words' | 'findings'>): boolean {
  return words.findings === 'always' || (words.findings === 'if any' && findings > 0);
}
