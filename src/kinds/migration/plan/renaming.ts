// The one kind of goal that code can carry out by itself: "Rename a to b", and no more.
import type { Rewrite } from '../../../contracts/playbook.ts';

/** Begins the id of each rewrite that is made here. */
const RENAMING = 'rename-in-';
export const LOOKS_LIKE_CODE = /[_$]|[a-z][A-Z]|^[A-Z]{2,}[a-z]{2}|\w\.\w/;

const RENAME =
  /^rename (?:(?:the|its|exported) )*(?:(?:function|method|class|type|interface|constant|variable|field|symbol) )?`?([A-Za-z_]\w*)`? to `?([A-Za-z_]\w*)`?(?: everywhere)?\.?$/i;

const SCRIPT = ['property_identifier', 'shorthand_property_identifier', 'shorthand_property_identifier_pattern'];

/** What their grammars call a name, besides `identifier`. */
const NAMES: [languages: string[], kinds: string[]][] = [
  [['javascript'], SCRIPT],
  [['typescript'], [...SCRIPT, 'type_identifier']],
  [
    ['go', 'rust', 'c', 'cpp'],
    ['field_identifier', 'type_identifier'],
  ],
  [['java', 'scala'], ['type_identifier']],
  [['python', 'csharp', 'lua'], []],
  [['ruby'], ['constant']],
];

export function renameIn(goal: string): { from: string; to: string } | undefined {
  const [, from, to] = RENAME.exec(goal) ?? [];
  return from && to && from !== to ? { from, to } : undefined;
}

export function renamesIdentifiers(rewrites: Rewrite[] = []): boolean {
  return rewrites.some(({ id }) => id?.startsWith(RENAMING));
}

/** Identifiers, and never strings. Comments and documents only where the name could be no ordinary word. */
export function rewritesFor({ from, to }: { from: string; to: string }): Rewrite[] {
  const inCode = NAMES.map(([language, kinds]) => ({
    id: RENAMING + language[0],
    language,
    rule: { regex: `^${from}$`, any: ['identifier', ...kinds].map((kind) => ({ kind })) },
    fix: to,
  }));
  if (!LOOKS_LIKE_CODE.test(from)) return inCode;
  const name = `(?<![\\w$/-])${from}(?![\\w$/-])`;
  return [
    ...inCode,
    { regex: `${name}(?<=^[ \\t]*(?://|#|/?\\*).*)`, fix: to },
    { regex: name, fix: to, files: ['*.{md,mdx,rst}'] },
  ];
}
