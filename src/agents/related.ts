// The code around an agent's own lines, chosen by the index, so that it need not spend a turn on asking for it.

import { groupBy, sum } from '../contracts/collections.ts';
import type { Span } from '../contracts/snapshot.ts';
import { contains, overlaps, subtract, unite } from '../findings/spans.ts';
import { wholeFile } from '../plan/units.ts';
import type { CodeIndex } from '../workspace/index/code-index.ts';
import type { Definition } from '../workspace/index/definitions.ts';
import { isAuxiliary } from '../workspace/index/purpose.ts';
import type { Source } from '../workspace/source.ts';
import type { Block, PromptText } from './prompt.ts';
import { fence, oneLine } from './prompt.ts';
import type { RunContext } from './run-context.ts';
import { tokensIn } from './transcript.ts';

/** How much of a definition is shown. A long class is left to its methods, which are shown as they are called. */
const MAX_LINES = { function: 200, type: 40, value: 15, caller: 60 };
const LINES_AROUND_A_CALL = 8;
const CALLERS_EACH = 2;
/** Of the allowance, the part up to which code is added that a handler does not reach at once. */
const WIDER_SHARE = 0.35;

/** What these lines call and render, and the routes, guards and callers in front of them. */
export async function relatedCode(context: RunContext, own: Span[], maxTokens: number): Promise<Block> {
  const { source } = context;
  const index = await context.index();
  const live = own.filter(({ path }) => !isAuxiliary(path));
  const callees = (span: Span) => index.usedBy(span).map(headOf);
  const templates = (span: Span) =>
    index
      .templatesOf(span)
      .flatMap((path) => source.file(path) ?? [])
      .map(wholeFile);
  const entries = live.flatMap((span) => index.entryPointsIn(span));
  const reached = entries.flatMap(({ handler }) => callees(handler));
  const near = [
    ...reached,
    ...entries,
    ...entries.flatMap(callees),
    ...entries.flatMap(({ handler }) => templates(handler)),
  ];
  const wider = [
    ...live.flatMap((span) => callersOf(index, span)),
    ...live.flatMap(callees),
    ...live.flatMap(templates),
    ...reached.flatMap(callees),
  ];
  const chosen = await spansThatFit(
    source,
    [
      [near, maxTokens],
      [wider, maxTokens * WIDER_SHARE],
    ],
    own,
  );
  const unresolved = [...new Set(live.flatMap((span) => index.unresolvedIn(span)))].sort();
  return {
    heading: 'Related code: only for context, and without line numbers',
    items: [
      ...(await showRelated(source, chosen)),
      ...(unresolved.length > 0
        ? [`Not shown, since several definitions have the name: ${oneLine(unresolved.join(', '))}`]
        : []),
    ],
  };
}

/** Takes each list in order while the total is within its limit. Lines that are `known` cost nothing and are left out. */
export async function spansThatFit(
  source: Source,
  lists: [spans: Span[], maxTokens: number][],
  known: Span[] = [],
): Promise<Span[]> {
  const taken = groupBy(known, ({ path }) => path);
  const chosen: Span[] = [];
  let tokens = 0;
  for (const [spans, maxTokens] of lists) {
    for (const span of spans) {
      if (tokens >= maxTokens) break;
      const endLine = Math.min(span.endLine, source.file(span.path)?.lines ?? 0);
      const fresh = subtract({ ...span, endLine }, taken.get(span.path) ?? []);
      const { lines = [] } = fresh.length > 0 ? await source.read(span.path) : {};
      const texts = fresh.map((piece) => lines.slice(piece.startLine - 1, piece.endLine).join('\n'));
      const size = sum(texts, tokensIn);
      if (tokens + size > maxTokens || !texts.some((text) => /\w/.test(text))) continue;
      tokens += size;
      chosen.push(...fresh);
      taken.set(span.path, [...(taken.get(span.path) ?? []), ...fresh]);
    }
  }
  return unite(chosen);
}

/** With no line numbers, an edit elsewhere in those files leaves the request as it was, and so reusable. */
export function showRelated(source: Source, spans: Span[]): Promise<PromptText[]> {
  return Promise.all(
    [...groupBy(spans, ({ path }) => path)].map(async ([path, shown]) => {
      const { lines } = await source.read(path);
      const pieces = shown.map(({ startLine, endLine }) => lines.slice(startLine - 1, endLine).join('\n'));
      return { text: fence('related', { path }, pieces.join('\n…\n')), shown };
    }),
  );
}

export function headOf({ path, kind, startLine, endLine }: Definition): Span {
  return { path, startLine, endLine: Math.min(endLine, startLine + MAX_LINES[kind] - 1) };
}

/** A few for each function or template. Those that take requests come first. */
function callersOf(index: CodeIndex, span: Span): Span[] {
  const functions = index.definitionsIn(span.path).filter((each) => each.kind === 'function' && overlaps(each, span));
  const callers = [index.renderersOf(span.path), ...functions.map((each) => index.referencesTo(each))].map(
    (references) =>
      references
        .filter(({ path, line }) => !isAuxiliary(path) && !contains(span, { path, startLine: line, endLine: line }))
        .map(({ path, line }) => spanAround(index, { path, startLine: line, endLine: line }, LINES_AROUND_A_CALL)),
  );
  const isHandler = (caller: Span) => index.entryPointsIn(caller).length > 0;
  const handlersFirst = (spans: Span[]) => spans.toSorted((a, b) => Number(isHandler(b)) - Number(isHandler(a)));
  const some = handlersFirst(callers.flatMap((spans) => handlersFirst(spans).slice(0, CALLERS_EACH)));
  return some.flatMap((caller) => [caller, ...index.entryPointsIn(caller)]);
}

/** The function that holds a span, or so many lines on either side where there is none or it is long. */
export function spanAround(index: CodeIndex, span: Span, margin: number): Span {
  const { path, startLine, endLine } = span;
  const around = index.definitionAround(path, startLine);
  if (around?.kind === 'function' && around.endLine - around.startLine < MAX_LINES.caller)
    return { path, startLine: around.startLine, endLine: Math.max(endLine, around.endLine) };
  return { path, startLine: Math.max(1, startLine - margin), endLine: endLine + margin };
}
