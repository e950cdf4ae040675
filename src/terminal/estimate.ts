import { countBy, counted } from '../contracts/collections.ts';
import type { Estimate } from '../contracts/estimate.ts';
import type { Wording } from '../kinds/kind.ts';
import { describeBasis, describeFigures } from '../reports/estimate.ts';
import { formatCompact, formatNumber, formatUsd, printable } from '../reports/text.ts';
import { diffBlock } from './action.ts';
import { Screen, type TerminalStyle } from './screen.ts';
import { exclusion, sheet, table, titled } from './sheet.ts';

const MAX_UNITS_SHOWN = 20;
const MAX_DIFFS_SHOWN = 5;
const MAX_DIFF_LINES = 24;

export function renderEstimate(estimate: Estimate, wording: Wording, style: TerminalStyle): string {
  const screen = new Screen(style);
  const { kind, playbook, units, excluded, files, sourceTokens, changes = [], notices = [] } = estimate;
  const subject = wording.subject ?? `the ${printable(playbook)} ${kind}`;
  const size = `${counted(files, 'file')} in ${counted(units.length, 'unit')}, about ${formatCompact(sourceTokens)} tokens of source.`;
  return sheet([
    screen.wrap('', `${screen.paint.bold('Dry run')} of ${subject}. Nothing was sent to a model.`),
    titled(screen, 'Units, and their tokens', unitLines(screen, units)),
    ...changes.slice(0, MAX_DIFFS_SHOWN).map((file) => diffBlock(screen, { ...file, hunks: headOf(file.hunks) })),
    changes.length > MAX_DIFFS_SHOWN
      ? screen.prose(
          '',
          `Rules would change ${counted(changes.length - MAX_DIFFS_SHOWN, 'more file')}. --json has every diff.`,
          screen.paint.dim,
        )
      : [],
    estimate.model ? titled(screen, 'Likely work', stageLines(screen, estimate)) : [],
    titled(screen, 'Estimate', [
      ...notices.flatMap((notice) => screen.prose('  ', notice)),
      ...screen.wrap('  ', size),
      ...countBy(excluded, ({ reason }) => reason).flatMap(([reason, count]) => exclusion(screen, reason, count)),
      ...screen.prose('  ', describeCost(estimate, wording)),
      ...(estimate.model ? screen.prose('  ', describeBasis(estimate.basis), screen.paint.dim) : []),
    ]),
  ]);
}

/** A line each, or the paths would push the estimate's head off the screen. */
function unitLines(screen: Screen, units: Estimate['units']): string[] {
  const { dim } = screen.paint;
  const lines = units.slice(0, MAX_UNITS_SHOWN).map(({ tokens, files: [first = '', ...others] }) => {
    const more = others.length > 0 ? dim(` and ${counted(others.length, 'more file')}`) : '';
    return screen.clip(`${dim(formatCompact(tokens).padStart(7))}  ${printable(first)}${more}`);
  });
  const hidden = units.length - lines.length;
  if (hidden === 0 && units.every(({ files }) => files.length <= 1)) return lines;
  const hint = `${hidden > 0 ? `… ${formatNumber(hidden)} more. ` : ''}--json lists every file.`;
  return [...lines, ...screen.prose('  ', hint, dim)];
}

function headOf(hunks: string): string {
  const lines = hunks.trimEnd().split('\n');
  return [...lines.slice(0, MAX_DIFF_LINES), ...(lines.length > MAX_DIFF_LINES ? ['…'] : [])].join('\n');
}

function describeCost(estimate: Estimate, { modelBenefit }: Wording): string {
  if (estimate.model) return `With ${estimate.model}: ${describeFigures(estimate)}.`;
  const without = modelBenefit
    ? 'Rules would run alone, at no cost.'
    : `No model is configured, and a ${estimate.kind} needs one.`;
  return `${without} With a model: ${describeFigures(estimate)}.`;
}

function stageLines(screen: Screen, { likely, basis }: Estimate): string[] {
  const rows = basis.stages
    .filter(({ calls, reusedAgents }) => calls > 0 || reusedAgents > 0)
    .map(({ name, model, agents, calls, inputTokens, outputTokens, usd }) => [
      name,
      model ?? '',
      ...[Math.max(1, agents), calls].map(formatNumber),
      formatCompact(inputTokens + outputTokens),
      ...(likely.usd === null ? [] : [formatUsd(usd)]),
    ]);
  const head = ['stage', 'model', 'agents', 'calls', 'tokens', ...(likely.usd === null ? [] : ['cost'])];
  return rows.length > 0 ? table(screen, [head, ...rows], { indent: '  ', figuresFrom: 2 }) : [];
}
