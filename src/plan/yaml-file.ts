import {
  type Document,
  isMap,
  isNode,
  isScalar,
  isSeq,
  LineCounter,
  parseDocument,
  visit,
  type YAMLError,
  type YAMLMap,
} from 'yaml';
import type { z } from 'zod';
import { messageOf } from '../contracts/errors.ts';
import { explain, type Problem } from './problems.ts';
import { invalidFile, readText } from './user-file.ts';

const MAX_DEPTH = 64;
const MAX_ALIASES = 1000;
const MAX_KEYS = 2000;

/**
 * Reads and validates a file, or throws a UsageError with the line of each problem. `what` names it, as in "playbook".
 * `inspect` finds the problems that a schema cannot.
 */
export async function readYamlFile<T>(
  path: string,
  schema: z.ZodType<T>,
  what: string,
  inspect: (value: T) => Promise<Problem[]> = async () => [],
): Promise<T> {
  const lineCounter = new LineCounter();
  const document = parseDocument(plainYaml(await readText(path, what)), {
    lineCounter,
    merge: true,
    // The parser's own check compares every key with every other.
    uniqueKeys: false,
    prettyErrors: false,
    logLevel: 'error',
  });
  const refusal = (problems: [offset: number, message: string][]) => {
    const lines = problems
      .sort(([a], [b]) => a - b)
      .map(([offset, message]) => `${path}:${lineCounter.linePos(offset).line}: ${message}`);
    return invalidFile(what, lines);
  };

  const fault = syntaxFault(document);
  if (fault) throw refusal([fault]);
  let value: unknown;
  try {
    value = withoutBlanks(document.toJS({ maxAliasCount: MAX_ALIASES }) ?? {}, 0);
  } catch (error) {
    throw refusal([[0, messageOf(error)]]);
  }
  const parsed = schema.safeParse(value, { reportInput: true });
  const problems = parsed.success
    ? await inspect(parsed.data)
    : parsed.error.issues.flatMap((issue) => explain(issue, schema));
  if (parsed.success && problems.length === 0) return parsed.data;
  throw refusal(problems.map(({ path, message }) => [offsetOf(document, path), `${label(path)}: ${message}`]));
}

/** YAML pasted from a page or a chat may have no-break spaces, and its Markdown fence. Lines keep their numbers. */
export function plainYaml(text: string): string {
  return text
    .replace(/\r\n?/g, '\n')
    .replace(/^[ \u00a0]*(-[ \u00a0]+)?(\w+:\u00a0)?/gm, (start) => start.replaceAll('\u00a0', ' '))
    .replace(/^```(ya?ml)? *$/gm, '');
}

function syntaxFault(document: Document): [offset: number, message: string] | undefined {
  // Later errors mostly follow from the first.
  const error = document.errors[0] ?? document.warnings.find(({ code }) => code === 'TAG_RESOLVE_FAILED');
  if (error) return [error.pos[0], SYNTAX_HINTS[error.code] ?? error.message];
  let fault: [number, string] | undefined;
  // Asking each alias to resolve itself would walk the whole document each time.
  const anchors = new Set<string>();
  visit(document, {
    Value(_, node) {
      if (node.anchor) anchors.add(node.anchor);
      if (isMap(node)) fault = keyFault(node);
      return fault && visit.BREAK;
    },
    Alias(_, alias) {
      if (anchors.has(alias.source)) return undefined;
      fault = [alias.range?.[0] ?? 0, 'a value that starts with "*" needs quotes, unless it names an earlier anchor'];
      return visit.BREAK;
    },
  });
  return fault;
}

function keyFault({ items, range }: YAMLMap): [offset: number, message: string] | undefined {
  if (items.length > MAX_KEYS) return [range?.[0] ?? 0, `it has more than ${MAX_KEYS} keys, which is the limit`];
  const seen = new Set<unknown>();
  for (const { key } of items) {
    if (!isScalar(key)) continue;
    if (seen.has(key.value)) return [key.range?.[0] ?? 0, 'this key is given twice; keep one'];
    seen.add(key.value);
  }
  return undefined;
}

const SYNTAX_HINTS: Partial<Record<YAMLError['code'], string>> = {
  TAB_AS_INDENT: 'YAML does not allow tabs for indentation; use spaces',
  BAD_DQ_ESCAPE: "a backslash in double quotes is an escape; put the value in 'single quotes'",
  BLOCK_AS_IMPLICIT_KEY: 'check the indentation, and put quotes around a value that holds ": "',
  MULTIPLE_DOCS: 'a second document starts here; keep one in a file',
  RESOURCE_EXHAUSTION: `it is nested more than ${MAX_DEPTH} levels deep`,
  TAG_RESOLVE_FAILED: 'a value that starts with "!" needs quotes',
};

/** A key with nothing after it counts as absent. The depth limit also stops an alias that holds itself. */
function withoutBlanks(value: unknown, depth: number): unknown {
  if (depth > MAX_DEPTH) throw new Error(SYNTAX_HINTS.RESOURCE_EXHAUSTION);
  if (Array.isArray(value)) return value.map((item) => withoutBlanks(item, depth + 1));
  if (typeof value !== 'object' || value === null) return value;
  const given = Object.entries(value).filter(([, item]) => item !== null);
  return Object.fromEntries(given.map(([key, item]) => [key, withoutBlanks(item, depth + 1)]));
}

/** Where the deepest part of the path that exists starts. */
function offsetOf(document: Document, path: PropertyKey[]): number {
  let node: unknown = document.contents;
  let offset = document.contents?.range?.[0] ?? 0;
  for (const step of path) {
    const pair = isMap(node) ? node.items.find(({ key }) => isScalar(key) && String(key.value) === step) : undefined;
    node = isSeq(node) ? node.items[Number(step)] : pair?.value;
    const start = pair?.key ?? node;
    if (isNode(start)) offset = start.range?.[0] ?? offset;
  }
  return offset;
}

function label(path: PropertyKey[]): string {
  const steps = path.map((step) => (typeof step === 'number' ? `[${step}]` : `.${String(step).slice(0, 80)}`));
  return steps.join('').replace(/^\./, '') || 'the top level';
}
