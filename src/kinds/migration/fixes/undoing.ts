// What a fix may not take away. A run of the tests cannot show it, since what is gone does not fail.
import { oneLine } from '../../../agents/prompt.ts';
import { someOf } from '../../../contracts/collections.ts';
import { normalizeLine } from '../../../findings/identity.ts';
import type { Source } from '../../../workspace/source.ts';
import { isText } from '../trees.ts';
import { isTestCase } from './test-files.ts';

const TEST_NAME = /\b(?:def|func|void|fn) ([Tt]est\w*)\(|\b(?:test|it)(?:['"]\))?\(\s*(['"`])(.+?)\2/g;
/** A shorter line may come back by chance. */
const MIN_TELLING_CHARS = 15;

/** `base` is `untouched` with the earlier fixes, and `patched` that with this one. */
export async function whatIsUndone(
  paths: string[],
  untouched: Source,
  base: Source,
  patched: Source,
): Promise<string | undefined> {
  for (const path of paths) {
    const [first = [], before = [], after = []] = await Promise.all(
      [untouched, base, patched].map((tree) => linesIn(tree, path)),
    );
    if (isTestCase(path)) {
      const lost = without(testNamesIn(before), testNamesIn(after));
      const [line] = without(without(before, first), after).filter((text) => /\b(?:assert|expect)/.test(text));
      if (lost.length > 0)
        return `${path} no longer has the tests ${oneLine(someOf(lost, 5))}. Keep them, and add yours.`;
      if (line) return `${path} loses a check of an earlier fix: ${oneLine(line)} Keep it, and add yours.`;
    } else {
      const [removed, added] = [without(first, before), without(after, before)];
      const back = added.find(
        (line) => normalizeLine(line).length >= MIN_TELLING_CHARS && without([line], removed).length === 0,
      );
      if (back) return `The patch brings back a line that an earlier fix took out of ${path}: ${oneLine(back)}`;
    }
  }
  return undefined;
}

async function linesIn(source: Source, path: string): Promise<readonly string[]> {
  return isText(source, path) ? (await source.read(path)).lines : [];
}

function testNamesIn(lines: readonly string[]): string[] {
  return [...lines.join('\n').matchAll(TEST_NAME)].map(([, name, , title]) => name ?? title ?? '');
}

/** Each of `others` takes away one, however it is spaced. */
function without(texts: readonly string[], others: readonly string[]): string[] {
  const left = new Map<string, number>();
  for (const key of others.map(normalizeLine)) left.set(key, (left.get(key) ?? 0) + 1);
  return texts.filter((text) => {
    const count = left.get(normalizeLine(text)) ?? 0;
    left.set(normalizeLine(text), count - 1);
    return count <= 0;
  });
}
