/** Lines that say nothing about the code under test. */
const NOISE = [
  /^[\s#|^~]*$|^-{70}$/,
  /^\s*(?:---|\.\.\.|stack: \|-|TAP version \d+|signal: ~|type: '(?:test|suite)'|failureType: '\w+'|code: 'ERR_TEST_FAILURE')$/,
  /^\s*(?:[#ℹ] |<!-- )?(?:duration_ms\b|Time: |Duration {2}|Start at {2}|Node\.js v\d|Ran all test suites|RUN +v\d)/,
  /[( ]node:[\w/]+:\d+:\d+\)?(?: \{)?$/,
  /^[\s#]*(?:at|❯) .*node_modules\/|\(node_modules\/.*:\d+:\d+\)$|^[\s#]*(?:at )?(?:async |new )?[\w.]+ \((?:<anonymous>|index \d+)\)$/,
  /^\{"numFailedTestSuites"/,
  /^npm (?:error|ERR!) A complete log|^(?:platform \w+ -- Python|rootdir: |benchmark: |cachedir: |plugins: )/,
];

/** What differs between two runs of the same code, and what takes its place. */
const VOLATILE: [RegExp, string][] = [
  [/ ?\(\d+(?:\.\d+)? ?(?:ms|s)\)/g, ''],
  [/(?: (?:in|after|took) |\t|^(\s*[✓×❯] .*) )\d+(?:\.\d+)? ?(?:ms|s|seconds?)\b/g, '$1'],
  [
    /(?:\/[^\s'":]*\/(?:trees|setups)\/\d+-\w+\/tmp|(?<![\w.])(?:\/private)?\/(?:tmp|var\/tmp|var\/folders\/\w+\/\w+\/T))\/(?:pytest-of-\w+\/)?[^\s/'":)]+/g,
    '<temp>',
  ],
  [/(localhost|127\.0\.0\.1|0\.0\.0\.0|\[::1?\]|::1?):\d{4,5}\b/g, '$1:<port>'],
  [/\b(port['"]?[:= ]+)[3-6]\d{4}\b/gi, '$1<port>'],
  [/(\(node:|\b(?:pid|process|goroutine)['"]?[:= ]+)\d+/gi, '$1<id>'],
  [/\b0x[0-9a-f]{9,16}\b/g, '<address>'],
  [/\b\d{4}[-/]\d\d[-/]\d\d[T ]\d\d[:_]\d\d[:_]\d\d(?:[._]\d+)?Z?|\b\w{3}, \d\d \w{3} \d{4} [\d:]{8} GMT/g, '<time>'],
  [/\b[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}\b/g, '<uuid>'],
  [/ (?:time|timestamp|hostname)="[^"]*"/g, ''],
  [/^(thread '.*') \(\d+\)/, '$1'],
];

/** The lines of a command's output that tell something, without durations, temporary paths, process ids and ports. */
export function withoutNoise(lines: string[]): string[] {
  return lines
    .filter((line) => !NOISE.some((noise) => noise.test(line)))
    .map((line) => VOLATILE.reduce((rest, [pattern, standIn]) => rest.replace(pattern, standIn), line));
}
