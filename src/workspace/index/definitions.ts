// Ast-grep's `outline` leaves out CommonJS exports, nested functions and decorators, so definitions are found by rules.

import { groupBy } from '../../contracts/collections.ts';
import type { Span } from '../../contracts/snapshot.ts';
import { type AstQuery, astGrep, type TextFile } from '../rules/ast-grep.ts';

export interface Definition extends Span {
  name: string;
  kind: 'function' | 'type' | 'value';
}

type Rule = NonNullable<AstQuery['syntax']['rule']>;

const anyOf = (...kinds: string[]) => ({ any: kinds.map((kind) => ({ kind })) });
const name = (field = 'name') => ({ has: { field, pattern: '$NAME' } });
const named = (...kinds: string[]) => ({ ...anyOf(...kinds), ...name() });
const holding = (field: string) => ({ has: { field, ...anyOf('arrow_function', 'function_expression') } });
/** Ast-grep prints with each match the node that a plain `inside` found, which here is the whole file. */
const within = (parent: Rule) => ({ not: { not: { inside: parent } } });
const variable = { kind: 'variable_declarator', has: { field: 'name', kind: 'identifier', pattern: '$NAME' } };
const member = { has: { field: 'left', kind: 'member_expression', ...name('property') } };

function script(field: Rule, ...types: string[]): Record<Definition['kind'], Rule> {
  const atTop = within({ inside: anyOf('program', 'export_statement') });
  return {
    function: {
      any: [
        named('function_declaration', 'generator_function_declaration', 'method_definition'),
        { all: [variable, holding('value')] },
        { all: [{ kind: 'assignment_expression' }, member, holding('right')] },
        { all: [{ kind: 'pair' }, name('key'), holding('value')] },
        { all: [field, holding('value')] },
        { kind: 'export_statement', ...holding('value') },
      ],
    },
    type: named('class_declaration', ...types),
    value: {
      all: [variable, atTop, { not: holding('value') }, { not: { regex: '^\\w+\\s*=\\s*(await import|require)\\(' } }],
    },
  };
}

function python(kind: string): Rule {
  return {
    any: [
      { kind: 'decorated_definition', has: { field: 'definition', ...named(kind) } },
      { ...named(kind), not: { inside: { kind: 'decorated_definition' } } },
    ],
  };
}

const typescript = script(named('public_field_definition'), 'abstract_class_declaration', 'interface_declaration');

const RULES: Record<string, Partial<Record<Definition['kind'], Rule>>> = {
  javascript: script({ kind: 'field_definition', ...name('property') }),
  typescript,
  tsx: typescript,
  python: {
    function: python('function_definition'),
    type: python('class_definition'),
    value: {
      kind: 'assignment',
      has: { field: 'left', kind: 'identifier', pattern: '$NAME' },
      ...within({ any: [{ kind: 'module' }, { kind: 'expression_statement', inside: { kind: 'module' } }] }),
    },
  },
  go: { function: named('function_declaration', 'method_declaration'), type: named('type_spec') },
  java: {
    function: named('method_declaration'),
    type: named('class_declaration', 'interface_declaration', 'record_declaration', 'enum_declaration'),
  },
};

const QUERIES = Object.entries(RULES).flatMap(([language, byKind]) =>
  Object.entries(byKind).map(([kind, rule]) => ({ language, kind: kind as Definition['kind'], syntax: { rule } })),
);

/** By path, in order of their lines. A file with syntax errors gives those that can still be told. */
export async function findDefinitions(files: TextFile[]): Promise<Map<string, Definition[]>> {
  if (files.length === 0) return new Map();
  const bytes = new Map(files.map(({ path, text }) => [path, Buffer.from(text)]));
  const definitions = (await astGrep(QUERIES, files)).map(({ query, path, startLine, endLine, captures }) => {
    const [at] = captures.NAME ?? [];
    const written = at ? (bytes.get(path)?.toString('utf8', at.start, at.end) ?? '') : 'default';
    const name = written === 'exports' ? 'default' : written.replace(/^['"]|['"]$/g, '').slice(0, 200);
    return { name, kind: QUERIES[query]?.kind ?? 'value', path, startLine, endLine };
  });
  definitions.sort((a, b) => a.startLine - b.startLine || b.endLine - a.endLine || (a.name < b.name ? -1 : 1));
  return groupBy(definitions, ({ path }) => path);
}
