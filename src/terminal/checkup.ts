import type { Checkup } from '../contracts/checkup.ts';
import { printableLines } from '../reports/text.ts';
import { columnsOf, Screen, type TerminalStyle } from './screen.ts';
import { sheet, table, titled } from './sheet.ts';

const MIN_WIDTH_BESIDE_NAMES = 50;

export function renderCheckup({ version, checks, settings }: Checkup, style: TerminalStyle): string {
  const screen = new Screen(style);
  const { paint } = screen;
  const colours = { ok: paint.green, warning: paint.yellow, failed: paint.red };
  const nameWidth = Math.max(...checks.map(({ name }) => name.length));
  const results = checks.flatMap(({ name, status, detail }) => {
    const lead = `  ${colours[status](status.padEnd('warning'.length))}  ${name.padEnd(nameWidth)}  `;
    const isNarrow = screen.width < nameWidth + MIN_WIDTH_BESIDE_NAMES;
    return isNarrow ? [lead.trimEnd(), ...detailLines(screen, '    ', detail)] : detailLines(screen, lead, detail);
  });
  const rows = [['setting', 'value', 'from'], ...settings.map(({ name, value, source }) => [name, value, source])];
  return sheet([
    titled(screen, `Muster ${version}`, results),
    titled(screen, 'Settings', table(screen, rows, { indent: '  ' })),
  ]);
}

/** An indented line is a command to copy, so it is not wrapped. */
function detailLines(screen: Screen, lead: string, detail: string): string[] {
  const hanging = ' '.repeat(columnsOf(lead));
  return printableLines(detail.trim()).flatMap((line, index) =>
    line.startsWith('  ') ? hanging + line : screen.wrap(index ? hanging : lead, line),
  );
}
