import { countIn } from '../../../workspace/commands/output/readers/scan.ts';

/** How test runners say that a check was made and did not hold. */
const ASSERTION =
  /\bAssertion(?:Failed)?(?:Error|Exception)\b|\bERR_ASSERTION\b|^E\s+(?:assert |Failed: )|\bexpect\(.*\)\.(?:not\.|rejects\.|resolves\.)*to|\bComparisonFailure\b|\bassertion\b.*\bfailed\b|_test\.go:\d+: |\bExpectationNotMet|^\s*Failure\/Error: expect|^Failed asserting |^\s*operator: /m;

/** How they say that the test could not get that far, as when it calls what only the patch adds. */
const BROKEN =
  /\bERR_MODULE_NOT_FOUND\b|Cannot find (?:module|package)|does not provide an export|^[\s#E]*(?:\w+\.)*(?:ModuleNotFound|Import|Name|Reference|Syntax|Attribute)Error\b|\bis not a (?:function|constructor)\b|\[(?:build|setup) failed\]|cannot find symbol|\bNoClassDefFoundError\b/m;

export function failsByAssertion(failure: string): boolean {
  return ASSERTION.test(failure) && !BROKEN.test(failure);
}

const TOTAL = /^(?:=+ )?\d+ \w+.* in [\d.]+s\b|^\s*Tests:? +\d|^\s*\d+ (?:passing|failing)\b|^test result: /;

/** How many tests passed or failed, by the runner's own totals; 0 where it gives none. */
export function countRun(output: string): number {
  const lines = output.split('\n');
  return (
    countIn(
      lines.filter((line) => TOTAL.test(line)),
      /(\d+) (?:passed|failed|passing|failing)\b/g,
    ) +
    countIn(lines, /^[#ℹ] (?:pass|fail) +(\d+)$/gm) +
    countIn(lines, /^Ran (\d+) tests? in /gm) -
    countIn(lines, /^(?:OK|FAILED) \(.*\bskipped=(\d+)/gm)
  );
}
