// Reading a file that a person wrote, and saying what is wrong with it.
import { readFile, stat } from 'node:fs/promises';
import { hasCode, messageOf, UsageError } from '../contracts/errors.ts';
import { conflictIn, decodeText } from '../workspace/text.ts';

const MAX_BYTES = 1024 * 1024;
const MAX_PROBLEMS_SHOWN = 10;

/** A file that a user names, in whatever encoding, with LF for its line ends. */
export async function readText(path: string, what: string, format = 'YAML'): Promise<string> {
  const refuse = (why: string) => new UsageError(`The ${what} ${path} ${why}.`);
  const failed = (error: unknown): never => {
    throw refuse(
      hasCode(error, 'ENOENT', 'ENOTDIR') ? 'does not exist. Check the path' : `cannot be read (${messageOf(error)})`,
    );
  };
  const stats = await stat(path).catch(failed);
  if (!stats.isFile()) throw refuse(`is not a file. Name a ${format} file`);
  if (stats.size > MAX_BYTES) throw refuse('is over the limit of 1 MB. Check the path, or shorten it');
  const decoded = decodeText(await readFile(path).catch(failed));
  if (!decoded) throw refuse(`is not text. Save it as ${format}, in UTF-8`);
  const conflict = conflictIn(path, decoded.text);
  if (conflict) throw invalidFile(what, [conflict]);
  return decoded.text.replace(/\r\n?/g, '\n');
}

/** Each problem starts with its place, as in `FILE:LINE: `. */
export function invalidFile(what: string, problems: string[]): UsageError {
  const more = problems.length > MAX_PROBLEMS_SHOWN ? [`and ${problems.length - MAX_PROBLEMS_SHOWN} more`] : [];
  const heading = `The ${what} is not valid. Fix it and try again:`;
  return new UsageError([heading, ...problems.slice(0, MAX_PROBLEMS_SHOWN), ...more].join('\n  '));
}
