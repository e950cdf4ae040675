import { counted } from '../contracts/collections.ts';
import type { Progress } from '../contracts/protocol/messages.ts';
import { capitalize, formatCompact, formatDuration, formatNumber, printable } from '../reports/text.ts';
import { Screen, type TerminalStyle } from './screen.ts';

const MAX_BAR_COLUMNS = 30;
const MIN_BAR_COLUMNS = 6;
const MAX_AGENT_LINES = 3;
const SPINNER = '⠋⠙⠹⠸⠼⠴⠦⠧⠇⠏';
const FRAME_MS = 100;
/** Before this, the pace says too little about the time left. */
const MIN_SAMPLE_MS = 2000;

interface ProgressOptions extends TerminalStyle {
  /** Since this phase began. */
  elapsedMs: number;
  budgetTokens?: number | undefined;
}

/** A few lines to redraw in place. None is wider than the terminal. */
export function renderProgress(progress: Progress, options: ProgressOptions): string {
  const screen = new Screen(options);
  const { bold, cyan, dim, yellow } = screen.paint;
  const spinner = SPINNER.charAt(Math.floor(options.elapsedMs / FRAME_MS) % SPINNER.length);
  const phase = capitalize(printable(progress.phase));
  const { setup } = progress;
  const counts = progress.total > 0 ? count(progress) : '';
  const barColumns = Math.min(MAX_BAR_COLUMNS, screen.width - phase.length - counts.length - 4);
  const facts = [
    ...tallies(progress, options.budgetTokens),
    setup ? setupTime(progress, setup.elapsedMs) : timeOf(progress, options.elapsedMs),
  ];
  return [
    [cyan(spinner), bold(phase), bar(screen, progress, barColumns), counts].filter(Boolean).join(' '),
    ...screen.wrap('  ', facts.join(dim(' · '))),
    ...agentLines(progress.active).map((line) => dim(`  ${line}`)),
    ...(setup?.output ?? []).map((line) => dim(`  │ ${printable(line)}`)),
    ...screen.prose('  ', progress.delay ?? '', yellow).slice(0, 2),
  ]
    .map((line) => screen.clip(line))
    .join('\n');
}

/** One plain line, for a log. */
export function progressLine(progress: Progress): string {
  const { setup } = progress;
  const latest = setup?.output.at(-1);
  const facts = [
    ...(progress.total > 0 ? [count(progress)] : []),
    ...tallies(progress),
    ...(setup ? [`${setupTime(progress, setup.elapsedMs)}${latest ? ` | ${latest}` : ''}`] : []),
  ].join(', ');
  const delay = progress.delay ? ` (${progress.delay})` : '';
  return printable(`${progress.phase}${facts && `: ${facts}`}${delay}`);
}

function count({ done, total }: Progress): string {
  return `${formatNumber(done)}/${formatNumber(total)}`;
}

function bar({ paint }: Screen, { done, total }: Progress, columns: number): string {
  if (total === 0 || columns < MIN_BAR_COLUMNS) return '';
  const filled = Math.floor(columns * Math.min(1, done / total));
  return paint.cyan('━'.repeat(filled)) + paint.dim('─'.repeat(columns - filled));
}

function tallies({ failed, active, findings, tokens }: Progress, budgetTokens?: number): string[] {
  const budget = budgetTokens ? ` of ${formatCompact(budgetTokens)}` : '';
  return [
    failed > 0 && `${formatNumber(failed)} failed`,
    active.length > 0 && `${formatNumber(active.length)} active`,
    findings > 0 && counted(findings, 'finding'),
    (tokens > 0 || budget) && `${formatCompact(tokens)}${budget} tokens`,
  ].flatMap((fact) => fact || []);
}

function timeOf({ done, total, delay }: Progress, elapsedMs: number): string {
  const elapsed = formatDuration(elapsedMs);
  if (delay || done === 0 || done >= total || elapsedMs < MIN_SAMPLE_MS) return elapsed;
  return `${elapsed}, about ${formatDuration(Math.max(1000, (elapsedMs / done) * (total - done)))} left`;
}

/** Setup may also run in a later phase, on a machine that has not run it yet. */
function setupTime({ phase }: Progress, elapsedMs: number): string {
  return `${phase === 'setup' ? '' : 'setup '}running for ${formatDuration(elapsedMs)}`;
}

function agentLines(active: string[]): string[] {
  return active.slice(0, MAX_AGENT_LINES).map((agent) => `› ${printable(agent)}`);
}
