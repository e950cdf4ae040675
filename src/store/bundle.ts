// A bundle is gzipped JSON Lines: a header, a line for each key of a store, and a seal over all the lines before it.

import { isUtf8 } from 'node:buffer';
import { createHash } from 'node:crypto';
import { promisify } from 'node:util';
import { gunzip, gzip } from 'node:zlib';
import { z } from 'zod';
import { hasCode, UsageError } from '../contracts/errors.ts';
import { parseJson } from '../contracts/json.ts';
import { version } from '../contracts/package.ts';
import { sha256 } from './artifacts.ts';

export const MAX_BUNDLE_BYTES = 1024 ** 3;
const MAX_ENTRIES = 2_000_000;
const FORMAT = 1;
const MAGIC = '{"muster":"bundle"';
const NEWLINE = 0x0a;
const KEY = /^(runs|artifacts)(\/\w[\w.-]{0,199}){2,6}$/;

const Header = z.object({ format: z.int(), version: z.string().max(100), run: z.string().max(100) });
const Line = z.object({
  key: z.string(),
  sha256: z.string(),
  text: z.string().optional(),
  base64: z.string().optional(),
});

export interface Bundle {
  run: string;
  values: Map<string, Buffer>;
}

export async function packBundle({ run, values }: Bundle): Promise<Buffer> {
  const lineOf = (value: object) => Buffer.from(`${JSON.stringify(value)}\n`);
  const lines = [lineOf({ muster: 'bundle', format: FORMAT, version, run })];
  for (const [key, bytes] of values) {
    const content = isUtf8(bytes) ? { text: bytes.toString() } : { base64: bytes.toString('base64') };
    lines.push(lineOf({ key, sha256: sha256(bytes), ...content }));
  }
  const seal = lines.reduce((hash, line) => hash.update(line), createHash('sha256')).digest('hex');
  const whole = Buffer.concat([...lines, lineOf({ seal })]);
  if (whole.length <= MAX_BUNDLE_BYTES) return promisify(gzip)(whole);
  throw new UsageError(`Run ${run} holds more than 1 GB, the limit of a bundle. Copy its store instead.`);
}

/** A file's content, whether or not it is still gzipped. */
export async function inflate(bytes: Buffer, name: string): Promise<Buffer> {
  if (bytes[0] !== 0x1f || bytes[1] !== 0x8b) return bytes;
  return promisify(gunzip)(bytes, { maxOutputLength: MAX_BUNDLE_BYTES }).catch((error) => {
    if (hasCode(error, 'ERR_BUFFER_TOO_LARGE')) throw refusal(name, 'unpacks to more than 1 GB, which is the limit');
    throw refusal(name, hasCode(error, 'Z_BUF_ERROR') ? 'is cut short' : `is damaged (${error.message})`);
  });
}

export function isBundle(content: Buffer): boolean {
  return content.toString('latin1', 0, MAGIC.length) === MAGIC;
}

/** Nothing of a bundle is used unless all of it holds. */
export function unpackBundle(content: Buffer, name: string): Bundle {
  const [first, ...lines] = linesOf(content, name);
  const header = parse(Header, first);
  if (!header) throw refusal(name, 'has a damaged header');
  if (header.format !== FORMAT) {
    throw new UsageError(`${name} is a bundle of a newer format. Open it with Muster ${header.version} or later.`);
  }
  const { seal } = parse(z.object({ seal: z.string() }), lines.pop()) ?? {};
  if (!first || !seal) throw refusal(name, 'is cut short');

  const values = new Map<string, Buffer>();
  const hash = createHash('sha256').update(first).update('\n');
  for (const [index, line] of lines.entries()) {
    const entry = parse(Line, line);
    if (!entry) throw refusal(name, `is damaged at line ${index + 2}`);
    const { key, text, base64 = '' } = entry;
    const isOwn =
      KEY.test(key) &&
      (key.startsWith('artifacts/') || ['/', '.'].some((next) => key.startsWith(`runs/${header.run}${next}`)));
    if (!isOwn || values.has(key))
      throw refusal(name, `has a path out of bounds: ${JSON.stringify(key.slice(0, 200))}`);
    const bytes = text === undefined ? Buffer.from(base64, 'base64') : Buffer.from(text);
    if (sha256(bytes) !== entry.sha256) throw refusal(name, `has been changed: ${key} does not match its checksum`);
    values.set(key, bytes);
    hash.update(line).update('\n');
  }
  if (hash.digest('hex') !== seal) throw refusal(name, 'has been changed: its lines do not match its seal');
  return { run: header.run, values };
}

/** Without their ends, which git or an editor may have changed. */
function linesOf(content: Buffer, name: string): Buffer[] {
  const lines: Buffer[] = [];
  for (let [start, count] = [0, 0]; start < content.length; count++) {
    if (count > MAX_ENTRIES) throw refusal(name, 'has more than 2,000,000 entries, which is the limit');
    const found = content.indexOf(NEWLINE, start);
    const end = found < 0 ? content.length : found;
    const line = content.subarray(start, content[end - 1] === 0x0d ? end - 1 : end);
    if (line.length > 0) lines.push(line);
    start = end + 1;
  }
  return lines;
}

function parse<T>(schema: z.ZodType<T>, line: Buffer | undefined): T | undefined {
  return schema.safeParse(parseJson(String(line))).data;
}

function refusal(name: string, fault: string): UsageError {
  return new UsageError(`${name} ${fault}. Get a new copy, or export the run again.`);
}
