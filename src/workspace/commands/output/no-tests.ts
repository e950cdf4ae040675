import type { CommandResult } from '../../../contracts/changes.ts';
import { countIn } from './readers/scan.ts';

const NO_TESTS = [
  /^[#ℹ] tests 0$/m,
  /^1\.\.0\b/m,
  /^\s*No (?:tests|test files|specs) found/m,
  /^Tests: +0 total/m,
  /^\s*Tests +no tests/m,
  /^(?:=+ )?no tests ran\b/m,
  /^Ran 0 tests\b/m,
  /^\s*0 passing\b(?![\s\S]*\d+ (?:failing|pending))/m,
  /^0 examples, 0 failures/m,
  /^No tests (?:executed|to run)/m,
  /"numTotalTests": ?0\b/,
];
const SCRIPT = /^\S+\.[cm]?[jt]sx?$/;

/** Whether a test runner says that it ran nothing. False for any other command. `command` has its files filled in. */
export function ranNoTests({ output, command }: Pick<CommandResult, 'output'> & { command?: string }): boolean {
  const nodeTotal = countIn([output], /^[#ℹ] tests (\d+)$/gm);
  if (nodeTotal > 0) {
    // node:test reports a file without tests as one test, named after the file.
    const isTestFile = (name: string) =>
      isFileName(name) && (/test|spec/i.test(name) || (command?.includes(name) ?? true));
    const passes = [...output.matchAll(/^(?:ok \d+ - (.*)|✔ (.*) \([\d.]+ms\))$/gm)];
    return (
      passes.filter(([, tap, spec]) => isTestFile(tap ?? spec ?? '')).length >= nodeTotal &&
      !/^[#ℹ] suites [1-9]/m.test(output)
    );
  }
  // It does not count the tests of a skipped suite. They exist all the same, and the inventory shows them as skipped.
  if (/^[#ℹ] suites [1-9]/m.test(output) && /^(?:ok \d+ - |﹣ ).* # SKIP/m.test(output)) return false;
  const packages = output.match(/^(?:ok|\?|FAIL) *\t.*|^test result: .*/gm) ?? [];
  if (packages.length > 0) return packages.every((line) => /\[no test|\. 0 passed; 0 failed; 0 ignored/.test(line));
  const ranSome = /^Tests: .*[1-9]\d* total|^\s*(?:Tests +|=+ )[1-9]\d* (?:passed|failed)|^\s*[1-9]\d* passing/m;
  return !ranSome.test(output) && NO_TESTS.some((pattern) => pattern.test(output));
}

export function isFileName(name: string): boolean {
  return SCRIPT.test(name) || /^[^\s/]*\/.*\.[cm]?[jt]sx?$/.test(name) || /\.(?:test|spec)\.[cm]?[jt]sx?$/.test(name);
}
