import { spawn } from 'node:child_process';
import { writeFileSync } from 'node:fs';
import { mkdir, mkdtemp, rm, writeFile } from 'node:fs/promises';
import { createRequire } from 'node:module';
import { tmpdir } from 'node:os';
import { basename, join } from 'node:path';
import { createInterface } from 'node:readline';
import { text as readText } from 'node:stream/consumers';
import type { Rewrite } from '../../contracts/playbook.ts';
import { extensionOf, languageOf } from './languages.ts';

const TIMEOUT_MS = 120_000;
const MAX_MATCHES = 500_000;
const INVALID_RULE_STATUS = 8;
/** A comment in the target must not switch a rule off. The stand-in is as long, so offsets hold. */
const SUPPRESSION = 'ast-grep-ignore';
const DISARMED = 'ast-grep-iGnOrE';

type AstSyntax = Partial<Pick<Rewrite, 'pattern' | 'rule' | 'constraints' | 'utils' | 'transform' | 'fix'>>;

/** A rule for one language. */
export interface AstQuery {
  syntax: AstSyntax;
  language: string;
}

export interface TextFile {
  path: string;
  text: string;
}

export interface ByteRange {
  start: number;
  end: number;
}

export interface AstMatch {
  /** An index into the queries. */
  query: number;
  path: string;
  startLine: number;
  endLine: number;
  /** Offsets into the text's UTF-8 form. */
  bytes: ByteRange;
  /** The nodes that each variable stands for, and the variables that `transform` made. */
  captures: Record<string, ByteRange[]>;
  transformed: Record<string, string>;
  /** For a rule with a `fix`: what replaces these bytes of the text's UTF-8 form. Matches may nest. */
  fix?: { startByte: number; endByte: number; text: string };
}

/** Ast-grep refused a rule. */
export class InvalidQuery extends Error {
  override readonly name = 'InvalidQuery';
}

type PrintedNode = { range: { byteOffset: ByteRange } };

interface Printed {
  ruleId: string;
  file: string;
  metaVariables?: {
    single: Record<string, PrintedNode>;
    multi: Record<string, PrintedNode[]>;
    transformed: Record<string, string>;
  };
  range: { byteOffset: ByteRange; start: { line: number }; end: { line: number; column: number } };
  replacement?: string;
  replacementOffsets?: { start: number; end: number };
}

/** Matches come in no set order. Ast-grep sees only numbered copies, so no name or file of the target can steer it. */
export async function astGrep(queries: AstQuery[], files: TextFile[], signal?: AbortSignal): Promise<AstMatch[]> {
  const folder = await mkdtemp(join(tmpdir(), 'muster-rules-'));
  try {
    await mkdir(join(folder, 'files'));
    await writeFile(join(folder, 'sgconfig.yml'), 'ruleDirs: []');
    await writeFile(join(folder, 'rules.yml'), queries.map(ruleDocument).join('\n---\n'));
    files.forEach(({ path, text }, index) => {
      const language = languageOf(path);
      if (!language || text === '') return;
      writeFileSync(join(folder, 'files', `${index}.${extensionOf(language)}`), text.replaceAll(SUPPRESSION, DISARMED));
    });
    return await scan(folder, files, signal);
  } finally {
    await rm(folder, { recursive: true, force: true });
  }
}

/** Why ast-grep refuses the queries, if it does. */
export async function queryProblem(...queries: AstQuery[]): Promise<string | undefined> {
  try {
    if (queries.length > 0) await astGrep(queries, []);
    return undefined;
  } catch (error) {
    if (error instanceof InvalidQuery) return error.message;
    throw error;
  }
}

function ruleDocument({ syntax, language }: AstQuery, index: number): string {
  const { pattern, rule = { pattern }, constraints, utils, transform, fix } = syntax;
  return JSON.stringify({ id: `q${index}`, language, rule, constraints, utils, transform, fix });
}

async function scan(folder: string, files: TextFile[], signal?: AbortSignal): Promise<AstMatch[]> {
  const noIgnores = ['hidden', 'dot', 'exclude', 'global', 'parent', 'vcs'].map((kind) => `--no-ignore=${kind}`);
  const args = [
    'scan',
    '--config=sgconfig.yml',
    '--rule=rules.yml',
    '--json=stream',
    '--color=never',
    ...noIgnores,
    'files',
  ];
  const child = spawn(binaryPath(), args, {
    cwd: folder,
    signal,
    timeout: TIMEOUT_MS,
    stdio: ['ignore', 'pipe', 'pipe'],
    windowsHide: true,
  });
  const matches: AstMatch[] = [];
  createInterface({ input: child.stdout }).on('line', (line) => {
    // A process that is ended may leave half a line.
    if (!child.killed && line.endsWith('}') && matches.push(matchOf(JSON.parse(line), files)) > MAX_MATCHES)
      child.kill();
  });
  const ended = new Promise<number | null>((resolve, reject) => child.once('error', reject).once('close', resolve));
  const [status, stderr] = await Promise.all([ended, readText(child.stderr)]);
  if (matches.length > MAX_MATCHES) throw new Error('ast-grep found over 500,000 matches; narrow the rules');
  if (child.killed) throw new Error(`ast-grep took over ${TIMEOUT_MS / 1000} seconds`);
  if (status === INVALID_RULE_STATUS) throw new InvalidQuery(causeOf(stderr));
  if (status !== 0) throw new Error(`ast-grep failed: ${causeOf(stderr) || child.signalCode}`);
  return matches;
}

function matchOf(printed: Printed, files: TextFile[]): AstMatch {
  const { ruleId, file, range, replacement, replacementOffsets, metaVariables } = printed;
  const { single = {}, multi = {}, transformed = {} } = metaVariables ?? {};
  const captured = Object.entries<PrintedNode | PrintedNode[]>({ ...single, ...multi }).filter(
    ([name]) => name !== 'secondary',
  );
  const startLine = range.start.line + 1;
  const match = {
    query: Number(ruleId.slice(1)),
    path: files[Number.parseInt(basename(file), 10)]?.path ?? file,
    startLine,
    endLine: Math.max(startLine, range.end.line + Math.sign(range.end.column)),
    bytes: range.byteOffset,
    captures: Object.fromEntries(
      captured.map(([name, nodes]) => [name, [nodes].flat().map((node) => node.range.byteOffset)]),
    ),
    transformed,
  };
  if (replacement === undefined || !replacementOffsets) return match;
  const { start: startByte, end: endByte } = replacementOffsets;
  return { ...match, fix: { startByte, endByte, text: replacement.replaceAll(DISARMED, SUPPRESSION) } };
}

/** The innermost cause, without positions in a file that the user never saw. */
function causeOf(stderr: string): string {
  const cause = stderr.split('╰▻').at(-1)?.trim().split('\n')[0] ?? '';
  return cause
    .replace(/^error: line \d+ column \d+: /, '')
    .replace(
      /^Rule must specify a set of AST kinds.*/,
      'it must hold a "kind", or a pattern that is one whole piece of valid code',
    );
}

/** The package's own resolver, which works whether or not its install script has run. */
function binaryPath(): string {
  const path: string | null = createRequire(import.meta.url)('@ast-grep/cli/postinstall.js').resolveBinaryPath();
  if (path) return path;
  throw new Error(
    `ast-grep is not installed for ${process.platform}-${process.arch}; reinstall Muster with its optional dependencies`,
  );
}
