import { isUtf8 } from 'node:buffer';
import chardet from 'chardet';
import iconv from 'iconv-lite';

interface DecodedText {
  /** Well-formed, without the byte order mark, and with its line ends as they were. */
  text: string;
  /** A name that iconv-lite knows. */
  encoding: string;
}

const SAMPLE_BYTES = 8192;
const MAX_CONTROL_SHARE = 0.05;
const UTF8_MARK = '\xef\xbb\xbf';
/** Begins UTF-16 and UTF-32, in which most bytes of plain text are zero. */
const WIDE_MARK = /^(\xff\xfe|(\0\0)?\xfe\xff)/;
const LONG_LINE = /.{2000}(?=.)/gu;

/** Undefined for binary content. */
export function decodeText(input: Uint8Array): DecodedText | undefined {
  const bytes = Buffer.from(input.buffer, input.byteOffset, input.byteLength);
  const start = bytes.toString('latin1', 0, SAMPLE_BYTES);
  if (looksBinary(start)) return undefined;
  // The detector reads only 2 MB a second, so UTF-8 is spared it.
  const encoding =
    isUtf8(bytes) || start.startsWith(UTF8_MARK) ? 'utf-8' : (chardet.detect(bytes)?.toLowerCase() ?? '');
  return iconv.encodingExists(encoding) ? { text: iconv.decode(bytes, encoding).toWellFormed(), encoding } : undefined;
}

/** Lines as git counts them: only LF and CRLF end one, and a final line end starts no new line. */
export function splitLines(text: string): string[] {
  const lines = text.split(text.includes('\r') ? /\r?\n/ : '\n');
  if (lines.at(-1) === '') lines.pop();
  return lines;
}

/** Breaks long lines, so that a page of them has a bounded size. */
export function foldLines(text: string): string {
  return text.replace(LONG_LINE, '$&\n');
}

/** Gives the number of the line at an offset, for offsets that only grow. */
export function lineCounter(text: string): (offset: number) => number {
  let line = 1;
  let lineEnd = text.indexOf('\n');
  return (offset) => {
    for (; lineEnd >= 0 && lineEnd < offset; line++) lineEnd = text.indexOf('\n', lineEnd + 1);
    return line;
  };
}

/** Says where git has left the marks of a conflict in a file, if it has. */
export function conflictIn(path: string, text: string): string | undefined {
  const at = text.search(/^(?:<{7}|>{7})(?: |$)/m);
  if (at < 0) return undefined;
  return `${path}:${lineCounter(text)(at)}: this line marks a git conflict. Resolve it, and remove the markers`;
}

/** `RegExp.escape`, which Node 20 lacks. */
export function escapeRegExp(text: string): string {
  return text.replace(/[\\^$.*+?()[\]{}|]/g, '\\$&');
}

/** A stray control character must not hide a source file from an audit, so only their share counts. */
function looksBinary(sample: string): boolean {
  if (WIDE_MARK.test(sample)) return false;
  // biome-ignore lint/suspicious/noControlCharactersInRegex: they are what is counted
  const controls = sample.match(/[\x00-\x08\x0e-\x1a\x1c-\x1f]/g)?.length ?? 0;
  return controls > sample.length * MAX_CONTROL_SHARE;
}
