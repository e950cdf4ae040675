// A file as a model edits it: masked text with LF line ends, beside all that is needed to give the same bytes back.
import iconv from 'iconv-lite';
import { MASKING, maskSecrets, type Secret } from '../secrets/masking.ts';
import { decodeText } from '../text.ts';
import { Refusal } from './refusal.ts';

/** Text, with the bytes behind each character that can stand for more than one sequence. */
export interface TextWithBytes {
  text: string;
  /** One for each LF. */
  endings: Buffer[];
  /** One for each U+FFFD, which decoding puts in the place of damaged bytes. */
  damage: Buffer[];
}

export interface Document extends TextWithBytes {
  path: string;
  encoding: string;
  /** The byte order mark, and any bytes too few to make a last character. */
  head: Buffer;
  tail: Buffer;
  /** The text has a last LF that the file lacks. */
  unterminated: boolean;
  /** The bytes behind each placeholder. */
  hidden: Map<string, Buffer>;
  secrets: TextSecret[];
  /** Whether its text is surely the file's, and encodes back to its bytes. Only then may it be edited. */
  isExact?: boolean;
}

type TextSecret = Pick<Secret, 'line' | 'kind'>;

export const DAMAGED = '\uFFFD';
/** Also one that was cut short, so that it is refused rather than written. */
export const PLACEHOLDER = /MASKED_\d+_CHARS_[0-9a-f]{0,12}/g;
const SPECIAL = new RegExp(`(\\r?\\n|${DAMAGED}|${PLACEHOLDER.source})`);
const SPECIAL_IN_VIEW = new RegExp(`(\\n|${DAMAGED}|${PLACEHOLDER.source})`);

/**
 * With no `maskKey` the text is the real one, which only code may see. `earlier` are secrets of the file's first version,
 * which stay masked even where an edit took away their context.
 */
export function openDocument(
  path: string,
  bytes: Buffer,
  maskKey?: string,
  earlier: Secret[] = [],
  edition = MASKING,
): Document {
  const decoded = decodeText(bytes);
  if (!decoded) throw new Refusal('not_text', `${path} is binary.`, 'Leave this file as it is.');
  const { encoding } = decoded;
  const masked =
    maskKey === undefined ? { text: decoded.text, secrets: [] } : maskSecrets(decoded.text, maskKey, path, edition);
  const text = earlier.reduce((rest, { value, placeholder }) => hide(rest, value, placeholder), masked.text);
  const values = new Map([...earlier, ...masked.secrets].map(({ placeholder, value }) => [placeholder, value]));
  const take = cursorOver(bytes, encoding);
  const mark = encode('\uFEFF', encoding);
  const head = take(encoding.startsWith('utf') && bytes.subarray(0, mark.length).equals(mark) ? '\uFEFF' : '');
  const endings: Buffer[] = [];
  const damage: Buffer[] = [];
  const hidden = new Map<string, Buffer>();
  let taken = head.length;
  text.split(SPECIAL).forEach((part, index) => {
    const original = take(values.get(part) ?? part);
    taken += original.length;
    if (index % 2 === 0) return;
    if (part.endsWith('\n')) endings.push(original);
    else if (part === DAMAGED) damage.push(original);
    else hidden.set(part, original);
  });
  const unterminated = text !== '' && !text.endsWith('\n');
  if (unterminated) endings.push(endings.at(-1) ?? encode('\n', encoding));
  const view = text.replaceAll('\r\n', '\n') + (unterminated ? '\n' : '');
  const secrets = masked.secrets.map(({ line, kind }) => ({ line, kind }));
  const tail = bytes.subarray(taken);
  const document = { path, text: view, endings, damage, encoding, head, tail, unterminated, hidden, secrets };
  return { ...document, isExact: bytesOf(document).equals(bytes) && !mayBeMisread(bytes, decoded.text, encoding) };
}

/** In Shift-JIS, GBK and Big5 a character can end in the byte of `\` or `{`. Read byte by byte, that would be syntax. */
function mayBeMisread(bytes: Buffer, text: string, encoding: string): boolean {
  return (
    encoding !== 'utf-8' && text.length === bytes.length && /[\x81-\xfe][[\\\]`{|}]/.test(bytes.toString('latin1'))
  );
}

export function bytesOf(document: Document): Buffer {
  const { text, unterminated, head, tail } = document;
  const [endings, damage] = [document.endings.values(), document.damage.values()];
  const parts = (unterminated && text.endsWith('\n') ? text.slice(0, -1) : text).split(SPECIAL_IN_VIEW);
  const body = parts.map((part, index) => {
    if (index % 2 === 0) return encodeExactly(part, document);
    if (part === '\n') return endings.next().value ?? encodeExactly(part, document);
    if (part === DAMAGED) return damage.next().value ?? encodeExactly(part, document);
    return reveal(part, document);
  });
  return Buffer.concat([head, ...body, tail]);
}

export function encodeExactly(text: string, { path, encoding }: Document): Buffer {
  const fits = (part: string) =>
    part.isWellFormed() &&
    (encoding === 'utf-8' || iconv.decode(encode(part, encoding), encoding, { stripBOM: false }) === part);
  if (fits(text)) return encode(text, encoding);
  throw new Refusal(
    'unencodable',
    `${path} is saved as ${encoding}, which cannot hold ${JSON.stringify([...text].find((each) => !fits(each)))}.`,
    'Write that character as an escape sequence, or use another.',
  );
}

function encode(text: string, encoding: string): Buffer {
  return encoding === 'utf-8' ? Buffer.from(text) : iconv.encode(text, encoding, { addBOM: false });
}

function hide(text: string, value: string, placeholder: string): string {
  const parts = text.split(new RegExp(`(${PLACEHOLDER.source})`));
  return parts.map((part, index) => (index % 2 === 0 ? part.replaceAll(value, placeholder) : part)).join('');
}

function reveal(placeholder: string, { path, hidden }: Document): Buffer {
  const bytes = hidden.get(placeholder);
  if (bytes) return bytes;
  throw new Refusal(
    'unknown_placeholder',
    `${placeholder} stands for no secret of ${path}.`,
    'Copy placeholders exactly, and only within the file that shows them.',
  );
}

/** Given the decoded text piece by piece, returns the bytes that each piece came from. */
function cursorOver(bytes: Buffer, encoding: string): (piece: string) => Buffer {
  let offset = 0;
  // Only in UTF-8 does damage vary in length.
  const damagedLength = () => [3, 2].find((length) => bytes.toString('utf8', offset, offset + length) === DAMAGED) ?? 1;
  return (piece) => {
    const start = offset;
    if (encoding !== 'utf-8') offset += encode(piece, encoding).length;
    else {
      for (const [index, part] of piece.split(DAMAGED).entries()) {
        if (index > 0) offset += damagedLength();
        offset += Buffer.byteLength(part);
      }
    }
    return bytes.subarray(start, offset);
  };
}
