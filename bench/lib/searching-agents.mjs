// Agents that search three times and read three files, and a program for them to audit.

import { existsSync } from 'node:fs';
import { join, posix } from 'node:path';
import { call } from './programs.mjs';

const FLAW = /\beval\(/;
const GENERAL = ['req\\.(query|body|params)', '(?i)password|secret', '\\bexec(Sync)?\\(', 'innerHTML\\s*='];
const IMPORT = /import (?:\* as |\{ )?(\w+).* from '(\.[^']+)'/;
const ENDINGS = ['', '.ts', '.js', '/index.ts'];
const SHARED_FILES = 30;

export function searchingAgents(repository) {
  function importsOf({ path, lines }) {
    return lines.flatMap(({ text }) => {
      const [, name, from] = IMPORT.exec(text) ?? [];
      const stem = from && posix.join(posix.dirname(path), from);
      const ending = ENDINGS.find(
        (each) => stem && /\.[jt]s$/.test(stem + each) && existsSync(join(repository, stem + each)),
      );
      return ending === undefined ? [] : { name, path: stem + ending };
    });
  }

  return ({ role, isSurvey, turn, files, findingIds, toolOutputs }) => {
    if (role === 'lead') return call('submit_decision', { summary: 'Mend the evals.' });
    if (isSurvey || files.length === 0) return call('submit_result', { summary: 'A web service.' });
    const code = files.flatMap(({ lines }) => lines.map(({ text }) => text)).join('\n');
    const defined = `\\b${/(?:function|class|const) (\w{4,})/.exec(code)?.[1] ?? 'nothing'}\\b`;
    if (role === 'verifier') {
      const verdicts = findingIds.map((id) => ({ id, verdict: 'confirmed', reason: 'Nothing checks it.' }));
      return turn === 0 ? call('search', { pattern: defined }) : call('submit_verdicts', { verdicts });
    }
    const imports = files.flatMap(importsOf);
    const searches = [defined, `\\b${imports[0]?.name ?? 'main'}\\b`, GENERAL[files[0].path.length % GENERAL.length]];
    if (turn < 3) return call('search', { pattern: searches[turn] });
    if (turn < 6) return call('read_file', { path: (imports[turn - 3] ?? files[0]).path });
    const [, path, startLine, quote] = /^<file path="(.*)">[\s\S]*?\n(\d+)\|(export .*)/.exec(toolOutputs[0]) ?? [];
    const guard = quote ? [{ path, startLine, quote, role: 'guard' }] : [];
    const findings = files.flatMap((file) =>
      file.lines
        .filter(({ text }) => FLAW.test(text))
        .map(({ number, text }) => ({
          check: 'eval',
          title: 'Input is evaluated',
          evidence: [{ path: file.path, startLine: number, quote: text.slice(0, 200) }, ...guard],
        })),
    );
    return call('submit_result', { summary: 'Read.', findings });
  };
}

/** Files of about 10 kB. Each imports from `lib` and from `src/shared`, most often from their first files. */
export function* programFiles(count) {
  for (let n = 0; n < SHARED_FILES; n++) {
    yield [`lib/l${n}.js`, functionsOf(`library${n}`, n, 12)];
    yield [`src/shared/s${n}.js`, functionsOf(`shared${n}`, n, 12)];
  }
  for (let n = 0; n < count; n++) yield programFile(n);
}

export function programFile(n) {
  const [library, shared, other] = [1, 2, 3].map((salt) => Math.floor(SHARED_FILES ** noise(n, salt)) - 1);
  const imports = [
    `import { library${library}Step0 } from '../../../lib/l${library}.js';`,
    `import { shared${shared}Step0 } from '../../shared/s${shared}.js';`,
    `import { shared${other}Step1 } from '../../shared/s${other}.js';`,
  ];
  const body = n % 50 === 0 ? 'eval(req.query.code)' : `shared${shared}Step0(library${library}Step0(req.body))`;
  const handler = `export function handle${n}(req) {\n  return ${body};\n}\n`;
  const text = [...(n % 2 ? imports : imports.toReversed()), handler, functionsOf(`file${n}`, n, 60)].join('\n');
  return [`src/p${Math.floor(n / 200)}/m${Math.floor(n / 20)}/f${n}.js`, text];
}

/** The names are random, so that the text compresses about as real code does. */
function functionsOf(stem, seed, count) {
  const word = (salt) => `v${noise(seed, salt).toString(36).slice(2, 9)}`;
  const functionOf = (_, step) => {
    const [a, b, c, d, e] = [0, 1, 2, 3, 4].map((part) => word(10 + 5 * step + part));
    return `export function ${stem}Step${step}(${a}) {\n  const ${b} = ${a}.${c} ?? ${a}.${d};\n  return ${b}.map((each) => each.${e});\n}\n`;
  };
  return Array.from({ length: count }, functionOf).join('\n');
}

/** From 0 to 1, and the same in every run. */
export function noise(n, salt) {
  return Math.abs(Math.sin(n * 12.9898 + salt * 78.233) * 43758.5453) % 1;
}
