// Checks that imports point down the layout, and that only a kind's folder knows the kind. Usage: check-imports.mjs [PROJECT]

import { existsSync, readFileSync } from 'node:fs';
import { join, posix } from 'node:path';
// Vitest's own parser: TypeScript 7 has none that runs inside Node.
import { parseAst } from 'rolldown/parseAst';
import { filesUnder, root, say } from './lib/project.mjs';

/** From the top down. Folders in one row stand side by side and do not import each other. */
const layout = [
  ['worker.ts'],
  ['cli', 'testing', 'library'],
  ['console', 'mcp', 'terminal'],
  ['client'],
  ['runtime'],
  ['kinds'],
  ['launch'],
  ['workflows'],
  ['activities'],
  ['agents'],
  ['effects'],
  ['tools'],
  ['eval', 'reports'],
  ['record'],
  ['findings', 'signatures'],
  ['plan'],
  ['models'],
  ['workspace'],
  ['store'],
  ['contracts'],
];
const frontEnds = ['cli', 'console', 'mcp'];
const openToFrontEnds = [
  'console',
  'mcp',
  'terminal',
  'client',
  'runtime',
  'kinds',
  'launch',
  'reports',
  'record',
  'contracts',
];
/** Its files enter the workflows' bundle, so they may import code only from each other. */
const openToWorkflows = 'src/contracts/protocol/';
/** The interface of a kind, which every layer may be handed. */
const KIND = 'src/kinds/kind.ts';
/** The only files that import from a kind's folder. The library names the kinds' public types. */
const listsKinds = /^src\/(kinds\/(index|workflows)\.ts|cli\/commands\/index\.ts|library\/)/;

const project = process.argv[2] ?? root;
const sources = [...filesUnder(join(project, 'src')).map((path) => `src/${path}`), 'worker.ts'];
const kindNames = sources.flatMap(kindNamedIn);
const violations = sources.filter((path) => /\.tsx?$/.test(path) && existsSync(join(project, path))).flatMap(check);
for (const violation of violations) say(violation);
process.exitCode = violations.length > 0 ? 1 : 0;

function check(path) {
  if (depth(layerOf(path)) < 0) return [`${path}: its folder has no place in the layout of check-imports.mjs`];
  const text = readFileSync(join(project, path), 'utf8');
  const nodes = [...nodesIn(parseAst(text, { lang: posix.extname(path).slice(1) }, path))];
  const at = ({ start }) => `${path}:${text.slice(0, start).split('\n').length}`;
  const comparisons = kindFolderOf(path)
    ? []
    : nodes.filter((node) => comparedIn(node).some((side) => kindNames.includes(side?.value)));
  const imports = nodes.flatMap(importIn).flatMap((found) => {
    const broken =
      bundleRule(path, found) ?? (found.specifier.startsWith('.') ? ownRule(path, found) : packageRule(path, found));
    return broken ? [`${at(found)}: imports ${found.specifier}, but ${broken}`] : [];
  });
  return [
    ...imports,
    ...comparisons.map((node) => `${at(node)}: compares a run's kind. Ask the kind, through ${KIND}`),
  ];
}

function bundleRule(path, { specifier, typeOnly }) {
  if (!path.startsWith(openToWorkflows) || typeOnly) return undefined;
  const staysInside = specifier.startsWith('.') && targetOf(path, specifier).startsWith(openToWorkflows);
  return staysInside ? undefined : "it enters the workflows' bundle";
}

function ownRule(path, { specifier, typeOnly }) {
  const target = targetOf(path, specifier);
  const [from, to] = [layerOf(path), layerOf(target)];
  if (isWorkflow(path) && !isWorkflow(target) && !typeOnly && !target.startsWith(openToWorkflows)) {
    return 'workflows take only `import type` and contracts/protocol/ from below';
  }
  if (path === KIND && !typeOnly && to !== 'contracts') return 'every layer imports this file';
  if (kindFolderOf(target) && kindFolderOf(target) !== kindFolderOf(path) && !listsKinds.test(path)) {
    return "a kind's folder is reached only through the table of kinds";
  }
  if (from === to || target === KIND) return undefined;
  if (depth(to) <= depth(from)) return `${to} is not below ${from}`;
  if (frontEnds.includes(from) && !openToFrontEnds.includes(to)) return `${from} must go through client`;
  return undefined;
}

function packageRule(path, { specifier, typeOnly }) {
  const from = layerOf(path);
  if (specifier.startsWith('@temporalio/')) {
    if (depth(from) >= depth('agents')) return `${from} must know nothing of Temporal`;
    if (frontEnds.includes(from)) return `${from} must go through client`;
  }
  if (isWorkflow(path) && !typeOnly && !/^@temporalio\/(workflow|common)(\/|$)/.test(specifier)) {
    return "workflows run no package but Temporal's own";
  }
  return undefined;
}

/** Static imports, re-exports, and `import()` with a fixed name, as a value or as a type. */
function importIn(node) {
  if (!/^(Import(Declaration|Expression)|Export(Named|All)Declaration|TSImportType)$/.test(node.type)) return [];
  // Of a template, the fixed start is enough to tell the folder.
  const specifier = node.source?.value ?? node.source?.quasis?.[0].value.cooked;
  // `import { type A }` does not count: it still loads the module.
  const typeOnly = node.type === 'TSImportType' || (node.importKind ?? node.exportKind) === 'type';
  return specifier ? { specifier, typeOnly, start: node.start } : [];
}

/** The operands of an equality, a `case`, or a list's `includes`. */
function comparedIn({ type, operator, left, right, test, callee }) {
  if (type === 'BinaryExpression' && /^[!=]==?$/.test(operator)) return [left, right];
  if (type === 'SwitchCase') return [test];
  return (callee?.property?.name === 'includes' && callee.object.elements) || [];
}

function* nodesIn(node) {
  if (typeof node !== 'object' || node === null) return;
  yield node;
  for (const child of Object.values(node)) yield* nodesIn(child);
}

function kindNamedIn(path) {
  if (!/^src\/kinds\/[^/]+\/index\.ts$/.test(path)) return [];
  return /\bname: '([^']+)'/.exec(readFileSync(join(project, path), 'utf8'))?.[1] ?? [];
}

function targetOf(path, specifier) {
  return posix.join(posix.dirname(path), specifier);
}

function kindFolderOf(path) {
  return /^src\/kinds\/([^/]+)\//.exec(path)?.[1];
}

/** Whether it runs inside Temporal's sandbox. */
function isWorkflow(path) {
  return /^src\/(workflows\/|kinds\/(workflows\.ts|[^/]+\/workflow(\.ts|\/)))/.test(path);
}

function layerOf(path) {
  return path.startsWith('src/') ? path.split('/')[1] : path;
}

function depth(layer) {
  return layout.findIndex((row) => row.includes(layer));
}
