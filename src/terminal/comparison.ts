import { type Compared, type Comparison, fates, type RunFigures } from '../contracts/comparison.ts';
import { describeFates } from '../findings/compare.ts';
import { capitalize, formatNumber, formatUsd } from '../reports/text.ts';
import { placeOf } from '../reports/wording.ts';
import { Screen, type TerminalStyle } from './screen.ts';
import { sheet, table, titled } from './sheet.ts';

export function renderComparison(comparison: Comparison, style: TerminalStyle): string {
  const screen = new Screen(style);
  const { before, after, findings } = comparison;
  const groups = fates.map((fate) => {
    const lines = findings
      .filter((finding) => finding.fate === fate)
      .flatMap((finding) => findingLines(screen, finding));
    return titled(screen, capitalize(fate.replace('_', ' ')), lines);
  });
  const row = (label: string, cellOf: (side: RunFigures) => string) => [label, cellOf(before), cellOf(after)];
  const figures = [
    row('', ({ run }) => run),
    row('status', ({ status }) => status),
    ...Object.keys({ ...before.files, ...after.files }).map((status) =>
      row(`files ${status}`, ({ files }) => formatNumber(files[status] ?? 0)),
    ),
    row('calls', ({ calls }) => formatNumber(calls)),
    row('reused calls', ({ reusedCalls }) => formatNumber(reusedCalls)),
    row('tokens', ({ tokens }) => formatNumber(tokens)),
    row('cost', ({ costUsd }) => formatUsd(costUsd)),
  ];
  return sheet([
    ...groups,
    titled(screen, 'Coverage and cost', table(screen, figures, { figuresFrom: 1 })),
    screen.prose('', `${describeFates(comparison)}.`),
  ]);
}

function findingLines(screen: Screen, { id, severity, title, evidence: [anchor], reason }: Compared): string[] {
  return [
    ...screen.prose('  ', `${id} ${severity} ${anchor ? placeOf(anchor) : ''} ${title}`),
    ...screen.prose('    ', reason, screen.paint.dim),
  ];
}
