import { counted } from '../contracts/collections.ts';
import type { Evidence } from '../contracts/findings.ts';
import type { Lesson } from '../contracts/memory.ts';
import type { Message } from '../contracts/model.ts';
import type { AgentTrace, CallDetail, CallLine, CallTrace, Explanation } from '../contracts/trace.ts';
import { excerptLines } from '../reports/excerpt.ts';
import { capitalize, formatNumber, printable, printableLines } from '../reports/text.ts';
import { describeAbsence, placeOf } from '../reports/wording.ts';
import { Screen, type TerminalStyle } from './screen.ts';
import { labelled, sheet, table, titled } from './sheet.ts';

const OUTPUT_LINES = 4;

export function renderExplanation(
  { run, id, subject, title, facts, finding, agents }: Explanation,
  style: TerminalStyle,
): string {
  const screen = new Screen(style);
  const call = agents[0]?.calls[0]?.id;
  return sheet([
    [
      ...screen.prose('', `${capitalize(subject)} ${id === title ? id : `${id}: ${title}`}`, screen.paint.bold),
      ...labelled(screen, facts),
    ],
    [
      ...(finding?.evidence ?? []).flatMap((evidence) => quoted(screen, evidence)),
      ...screen.prose('  ', [finding?.explanation ?? '', ...(finding?.absences.map(describeAbsence) ?? [])].join('\n')),
    ],
    ...agents.map((agent) => agentBlock(screen, agent)),
    screen.prose(
      '',
      call ? `Read any call whole with: muster calls ${run} ${call}` : 'No model had a part in this.',
      screen.paint.dim,
    ),
  ]);
}

function agentBlock(screen: Screen, { agent, phase, part, unit, outcome, calls }: AgentTrace): string[] {
  const facts = labelled(screen, [
    ['Part', part],
    ['Given', unit.join(', ')],
    ['Outcome', outcome],
  ]);
  return titled(screen, `${agent}, in the ${phase} phase`, [
    ...facts,
    ...calls.flatMap((call) => callBlock(screen, call)),
  ]);
}

function callBlock(screen: Screen, call: CallTrace): string[] {
  const { cyan, dim } = screen.paint;
  const head = (text: string, indent: string) => {
    const lines = printableLines(text);
    const more = lines.length > OUTPUT_LINES ? [`… ${counted(lines.length - OUTPUT_LINES, 'more line')}`] : [];
    return [...lines.slice(0, OUTPUT_LINES), ...more].map((line) => dim(screen.clip(indent + line)));
  };
  return [
    ...screen.prose('  ', `${call.id} · ${describeCall(call)}`),
    ...(call.text.trim() ? head(call.text.trim(), '    ') : []),
    ...call.tools.flatMap(({ name, arguments: args, output = '(not run)' }) => [
      screen.clip(`    ${cyan(printable(name))} ${printable(args)}`),
      ...head(output, '      │ '),
    ]),
  ];
}

function quoted({ paint }: Screen, evidence: Evidence): string[] {
  const lines = excerptLines(evidence).map(({ number, text }) => paint.dim(`    ${number} │ `) + text);
  return [`  ${paint.cyan(printable(placeOf(evidence)))}`, ...lines];
}

export function renderCalls(calls: CallLine[], style: TerminalStyle): string {
  if (calls.length === 0) return '';
  const rows = calls.map((call) => [
    ...[call.id, call.phase, call.model, call.outcome, call.at.slice(0, 19)],
    ...[call.inputTokens, call.outputTokens].map((tokens) => (call.estimated ? '~' : '') + formatNumber(tokens)),
    secondsOf(call),
    costOf(call),
  ]);
  const head = ['CALL', 'PHASE', 'MODEL', 'OUTCOME', 'SENT (UTC)', 'IN', 'OUT', 'TIME', 'COST'];
  return sheet([table(new Screen(style), [head, ...rows], { figuresFrom: 5 })]);
}

/** Nothing is wrapped or cut. */
export function renderCall(call: CallDetail, style: TerminalStyle): string {
  const screen = new Screen(style);
  const { id, request, requestHash, reply } = call;
  const part = (title: string, text: string) => [screen.heading(title), ...printableLines(text)];
  return sheet([
    labelled(screen, [
      ['Call', `${id} · ${describeCall(call)}`],
      ['Sent', call.at],
      ['Hash', requestHash],
    ]),
    part('System', request.system),
    part('Tools', request.tools.map((tool) => JSON.stringify(tool)).join('\n')),
    ...request.messages.map((message) => part(capitalize(message.role), textOf(message))),
    part('Reply', reply ? textOf(reply) : 'None came.'),
  ]);
}

function textOf(message: Message): string {
  if (message.role === 'tool') return message.outputs.join('\n\n');
  const calls = message.role === 'assistant' ? message.calls.map((call) => `${call.name} ${call.arguments}`) : [];
  return [message.text, ...calls].filter(Boolean).join('\n');
}

function describeCall(call: CallLine): string {
  const { model, outcome, detail, inputTokens, outputTokens } = call;
  if (outcome === 'reused') return `${model}, reused from ${detail}`;
  if (outcome === 'in_flight') return `${model}, in flight`;
  if (outcome !== 'answered') return `${model}, ${outcome}${detail ? `: ${detail}` : ' in flight'}`;
  return `${model}, ${formatNumber(inputTokens)} tokens in, ${formatNumber(outputTokens)} out, ${secondsOf(call)}, cost ${costOf(call)}`;
}

function secondsOf({ durationMs }: CallLine): string {
  return durationMs === null ? '-' : `${(durationMs / 1000).toFixed(2)}s`;
}

/** One call often costs less than a cent. */
function costOf({ costUsd }: CallLine): string {
  return costUsd === null ? 'unknown' : `$${costUsd.toFixed(4)}`;
}

export function renderLessons(lessons: Lesson[], style: TerminalStyle): string {
  const screen = new Screen(style);
  return sheet(
    lessons.map(({ id, lesson, by, evidence }) => [
      ...screen.prose(`${screen.paint.bold(printable(id))} `, `${lesson} (${by})`),
      ...evidence.flatMap((cited) => quoted(screen, cited)),
    ]),
  );
}
