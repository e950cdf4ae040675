// Tells a command that lacks what `setup` would install from one whose tests fail.
import { sortOutput } from './failures.ts';
import { withoutGoEvents } from './readers/go.ts';
import { linesOf } from './readers/scan.ts';

const NOT_INSTALLED = [
  /^npm (?:error|ERR!) (?:code (?:ENOTCACHED|EAI_AGAIN|ENOTFOUND|ENETUNREACH|ECONNREFUSED)$|npx canceled due to missing|could not determine executable)/,
  /ERR_PNPM_(?:NO_OFFLINE_\w+|META_FETCH_FAIL)|ERR_PNPM_\w+\s+Command "[^"]+" not found/,
  /^error (?:Command "[^"]+" not found|Couldn't find any versions for|Can't make a request in offline mode|Error: getaddrinfo)/,
  /Couldn't find the node_modules state file|This package doesn't seem to be present in your lockfile/,
  /Cannot find package '(?!@\/|[~#$])|Cannot find dependency '|error TS2688: /,
  /No module named '?\w+'?$|^ERROR: No matching distribution found for /,
  /^error: Failed to (?:spawn|fetch|download)\b|Failed to download `|because the network was disabled/,
  /missing go\.sum entry|module lookup disabled by GOPROXY|cannot find module providing package|^(?:go|\S+\.go:\d+:\d+): .*\bdial tcp\b/,
  /^\[(?:ERROR|FATAL)\] .*(?:Could not resolve dependencies|dependencies could not be resolved|Non-resolvable (?:parent|import) POM|No plugin found for prefix)/,
  /^error: (?:no matching package named|failed to get `.*` as a dependency|failed to download|no such command: )/,
];
const NO_PROGRAM =
  /^(?:\S*sh|\S*env|make(?:\[\d+\])?): (?:(?:line )?\d+: )?(?:(?:eval|exec): )?(?:line \d+: )?['‘]?([^\s:'’]+)['’]?: (?:(?:command )?not found|No such file or directory)$/;
const NO_MODULE = /Cannot find module '([^']+)'( imported from| from '| or its corresponding)?/;
const NO_GO_PACKAGE = /no required module provides package ([^\s;]+)/;
const INSTALLED_FOLDER = /(?:^|\/)(?:node_modules|\.?venv|vendor)\//;
const PROJECT_PATH = /^(?:[./~#$]|@\/|(?:src|lib|dist|build|app|tests?)\/)/;
const SOME_PASSED =
  /^[#ℹ] pass +[1-9]|^(?:Tests:| +Tests |=+ |test result: |\d).*\b[1-9]\d* passed\b|^[1-9]\d* passed\b|^ +[1-9]\d* passing|^ok {2}\t|^OK\b|Tests run: [1-9]/;

/** Whether a command stopped before it could test anything, because a program or a package is not installed. */
export function lacksDependencies(output: string): boolean {
  const lines = linesOf(withoutGoEvents(output));
  const isMissing = (line: string, at: number) =>
    NOT_INSTALLED.some((pattern) => pattern.test(line)) ||
    lacksProgram(line) ||
    lacksModule(line, lines[at + 1] ?? '') ||
    lacksGoPackage(line, lines[at - 1] ?? '');
  if (!lines.some(isMissing) || lines.some((line) => SOME_PASSED.test(line))) return false;
  const { failures } = sortOutput(output);
  // unittest counts a module that did not load as a test.
  const ran = Number(/^Ran (\d+) tests? in /m.exec(output)?.[1] ?? 0);
  return ran <= failures.length && failures.every(({ kind }) => kind !== 'test');
}

function lacksProgram(line: string): boolean {
  const program = NO_PROGRAM.exec(line)?.[1];
  return program !== undefined && (!/\/|\.(?:sh|mk)$/.test(program) || INSTALLED_FOLDER.test(program));
}

/** Paths in the output have been made relative, so a file of the project may look like a package. */
function lacksModule(line: string, next: string): boolean {
  const [, name, context] = NO_MODULE.exec(line) ?? [];
  if (name === undefined) return false;
  if (INSTALLED_FOLDER.test(name)) return true;
  if (PROJECT_PATH.test(name) || context === ' imported from') return false;
  const isImported = context !== undefined || next.endsWith('Require stack:');
  return isImported ? !/^[^@].*\/.*\.(?:[cm]?[jt]sx?|json)$/.test(name) : !/\.(?:[cm]?[jt]sx?|json)$/.test(name);
}

/** The line above names the package that imports it. One of the same module is the project's own. */
function lacksGoPackage(line: string, previous: string): boolean {
  const name = NO_GO_PACKAGE.exec(line)?.[1];
  const moduleOf = (path: string) => path.split('/', /^git(?:hub|lab)\.com\//.test(path) ? 3 : 2).join('/');
  return name !== undefined && moduleOf(name) !== moduleOf(previous.replace(/^# /, ''));
}
