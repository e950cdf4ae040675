// Each reader takes one report or several joined, and throws, with the reason, for text that holds none in its format.

import { XMLParser } from 'fast-xml-parser';
import { z } from 'zod';
import type { TestCase } from '../../../contracts/changes.ts';
import { parseJson } from '../../../contracts/json.ts';
import { CLIPPED } from '../output/failures.ts';
import { isFileName } from '../output/no-tests.ts';
import { cargoTests } from '../output/readers/cargo.ts';
import { goTests, withoutGoEvents } from '../output/readers/go.ts';
import { pytestTests } from '../output/readers/pytest.ts';
import { titleOf } from '../output/readers/scan.ts';
import { tapTests } from '../output/readers/tap.ts';
import { unittestTests } from '../output/readers/unittest.ts';

const JestReport = z.object({
  testResults: z.array(
    z.object({
      name: z.string(),
      assertionResults: z.array(
        z.object({ ancestorTitles: z.array(z.string()), title: z.string(), status: z.string() }),
      ),
    }),
  ),
});

export function readJestJson(text: string): TestCase[] {
  const reports: z.infer<typeof JestReport>[] = [];
  let readUpTo = 0;
  for (const { index } of text.matchAll(/\{\s*"(?:num\w+|testResults|success)"/g)) {
    if (index < readUpTo) continue;
    const end = endOfObject(text, index);
    const report = JestReport.safeParse(parseJson(text.slice(index, end)));
    if (!report.success) continue;
    reports.push(report.data);
    readUpTo = end;
  }
  if (reports.length === 0) throw new Error('it holds no JSON object with "testResults"');
  return reports
    .flatMap(({ testResults }) => testResults)
    .flatMap(({ name: file, assertionResults }) =>
      assertionResults.map(({ ancestorTitles, title, status }) => ({
        name: [...ancestorTitles, title].filter(Boolean).join(' > '),
        file,
        status: status === 'passed' || status === 'failed' ? status : 'skipped',
      })),
    );
}

/** Where the JSON object that starts at an offset ends, or the offset itself if it never does. */
function endOfObject(text: string, start: number): number {
  let depth = 0;
  let inString = false;
  for (let at = start; at < text.length; at++) {
    const character = text[at];
    if (character === '\\') at++;
    else if (character === '"') inString = !inString;
    else if (!inString && character === '{') depth++;
    else if (!inString && character === '}' && --depth === 0) return at + 1;
  }
  return start;
}

export function readTap(text: string): TestCase[] {
  if (!/^1\.\.\d+/m.test(text)) throw new Error('it has no plan, such as "1..3"');
  return tapTests(wholeLinesOf(text));
}

export function readLines(text: string): TestCase[] {
  if (CLIPPED.test(text)) throw new Error('it is too long to be kept whole');
  const lines = wholeLinesOf(withoutGoEvents(text));
  const tests = [goTests, cargoTests, pytestTests, unittestTests].flatMap((read) => read(lines));
  if (tests.length === 0) throw new Error('it lists no tests as go test -v, cargo test, pytest -v or unittest -v do');
  return tests;
}

function wholeLinesOf(text: string): string[] {
  return text.split('\n').map((line) => line.trimEnd());
}

/** An element as the parser gives it: its children under its tag, and its attributes under ":@". */
type Element = { [tag: string]: Element[] } & { ':@'?: Record<string, string | undefined> };

export function readJunit(text: string): TestCase[] {
  const start = text.search(/<testsuites?[\s>/]/);
  const end = [...text.matchAll(/<\/testsuites?>|<testsuites?\b[^<>]*\/>/g)].at(-1);
  if (start < 0 || !end) throw new Error('it holds no whole <testsuite> or <testsuites>');
  const parser = new XMLParser({
    preserveOrder: true,
    ignorePiTags: true,
    ignoreAttributes: false,
    attributeNamePrefix: '',
    processEntities: false,
    stopNodes: ['*.failure', '*.error', '*.system-out', '*.system-err'],
  });
  return casesIn(parser.parse(text.slice(start, end.index + end[0].length)), [], undefined);
}

function casesIn(elements: Element[], suites: string[], suiteFile: string | undefined): TestCase[] {
  return elements.flatMap((element): TestCase[] => {
    const attribute = (key: string) => unescaped(element[':@']?.[key] ?? '');
    const [name, classname] = [attribute('name'), attribute('classname')];
    const file = attribute('file') || suiteFile;
    if (element.testsuites) return casesIn(element.testsuites, suites, file);
    if (element.testsuite) {
      if (isFileName(name)) return casesIn(element.testsuite, suites, name);
      return casesIn(element.testsuite, ['', 'pytest'].includes(name) ? suites : [...suites, name], file);
    }
    if (!element.testcase || (suites.length === 0 && isFileName(name))) return [];
    const has = (tag: string) => element.testcase?.some((child) => tag in child);
    const status = has('skipped') ? 'skipped' : has('failure') || has('error') ? 'failed' : 'passed';
    // node:test gives a test the class "test" or its suites, and others repeat the suite or the file there.
    const isTelling = !['', 'test', name, file, suites.join('.'), ...suites].includes(classname);
    return [{ name: titleOf(...suites, isTelling ? classname : '', name), ...(file && { file }), status }];
  });
}

const ENTITIES: Record<string, string> = { amp: '&', lt: '<', gt: '>', quot: '"', apos: "'" };

/** node:test escapes a quotation mark twice. */
function unescaped(text: string): string {
  return text
    .replaceAll('&amp;quot;', '&quot;')
    .replace(/&(?:#(\d{1,6}|x[\da-f]{1,5})|(\w+));/gi, (whole, code?: string, name = '') =>
      code ? String.fromCodePoint(Number(`0${code}`)) : (ENTITIES[name] ?? whole),
    );
}
