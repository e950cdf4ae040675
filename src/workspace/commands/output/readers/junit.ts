// The JUnit reporter of node:test, which prints an element a line. It tells no files, so the list is never relied on.
import { type Scan, titleOf } from './scan.ts';

export function readJunitFailures(scan: Scan): void {
  for (const [at, line] of scan.lines.entries()) {
    const name = /^\s*<testcase name="([^"]*)".* failure=/.exec(line)?.[1];
    if (name === undefined) continue;
    const details = scan.takeUntil(at, (next) => /^\s*<\/testcase>/.test(next));
    scan.add('test', titleOf(name), details.slice(1));
    scan.expect(false);
  }
}
