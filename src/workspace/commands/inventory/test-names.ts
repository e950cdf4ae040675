// Takes a test's name apart, so that it can be recognised after a change of runner or of style.

export interface TestName {
  /** As the runner tells it, or as a Python module in the name implies. */
  file?: string;
  /** The whole name, without that module. */
  whole: string;
  suites: string[];
  /** The last part, without its parameters. */
  leaf: string;
  /** Such as "[1-2]", "(int)[1]" or " (i=2)", after a function's name. */
  parameters: string;
  /** The suites, such that `FooTest` and `TestFoo` are equal. */
  plainSuites: string;
  /** The leaf, such that `testFoo` and `test_foo` are equal. */
  plainLeaf: string;
}

const IDENTIFIER = /^[\p{L}_][\p{L}\p{N}_.$]*$/u;
const WORD = /\p{Lu}+(?!\p{Ll})|\p{Lu}?\p{Ll}+|\p{N}+|\p{L}+/gu;
const PARAMETRISED = /(?<=^| > )([\p{L}_][\p{L}\p{N}_]*)((?:\[|\(| \(| \[).*[\])])$/u;
/** How pytest's JUnit report names a test's module and classes. */
const PYTHON_PLACE = /^((?:[\w-]+\.)*?(?:test\w*|[a-z]\w*_tests?))((?:\.[A-Z_]\w*)*)$/;

export function parseName(name: string, file: string | undefined, renamed = (path: string) => path): TestName {
  const tidied = tidy(name);
  const [, , parameters = ''] = /[\])]$/.test(tidied) ? (PARAMETRISED.exec(tidied) ?? []) : [];
  const suites = tidied.slice(0, tidied.length - parameters.length).split(' > ');
  const leaf = suites.pop() ?? '';
  const isFunction = /^test/i.test(leaf) && IDENTIFIER.test(leaf);
  const [, module, classes = ''] = (isFunction && PYTHON_PLACE.exec(suites[0] ?? '')) || [];
  if (module) suites.splice(0, 1, ...classes.split('.').slice(1));
  const path = file ?? (module && `${module.replaceAll('.', '/')}.py`);
  return {
    file: path && renamed(path),
    whole: [...suites, leaf + parameters].join(' > '),
    suites,
    leaf,
    parameters,
    plainSuites: suites.map((suite) => (IDENTIFIER.test(suite) ? wordsOf(suite).join(' ') : suite)).join(' > '),
    plainLeaf: isFunction ? wordsOf(leaf).join(' ') : leaf,
  };
}

/** The whole name, as a runner that joins its parts with spaces gives it. */
export function flatKey({ whole }: TestName): string {
  return whole.replaceAll(' > ', ' ');
}

/** The leaf with its parameters, in any spelling and in any suite. */
export function leafKey({ plainLeaf, parameters }: TestName): string {
  return plainLeaf + parameters;
}

/** The suites and the leaf in any spelling, without parameters. */
export function baseKey({ plainSuites, plainLeaf }: TestName): string {
  return `${plainSuites}\0${plainLeaf}`;
}

/** The same, with them. */
export function plainKey(test: TestName): string {
  return baseKey(test) + test.parameters;
}

/** In lower case, without those at either end that only say that it is a test. */
export function wordsOf(identifier: string): string[] {
  const words = (identifier.match(WORD) ?? []).join(' ').toLowerCase();
  return words.replace(/^test(?: |$)/.test(words) ? /^test ?/ : / tests?(?: case| suite)?$/, '').split(' ');
}

export function tidy(name: string): string {
  return name.replace(/\s+/g, ' ').trim();
}

/** The full name of each suite that holds a test. */
export function prefixesOf(name: string): string[] {
  return [...name.matchAll(/ > /g)].map(({ index }) => name.slice(0, index));
}

/** Whether they can be: a runner may tell no file, or its path from a sub-folder. */
export function isSameFile(a: string | undefined, b: string | undefined): boolean {
  return a === undefined || b === undefined || a === b || a.endsWith(`/${b}`) || b.endsWith(`/${a}`);
}
