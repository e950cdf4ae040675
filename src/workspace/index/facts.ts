import type { ViewedFile } from '../source.ts';
import { type Definition, findDefinitions } from './definitions.ts';
import { findRegistrations, type Registration } from './entry-points.ts';
import { familyOf, type Import, importsIn } from './imports.ts';

/** What one file says, whatever the others hold. */
export interface Facts {
  definitions: Definition[];
  imports: Import[];
  /** The lines of each use: `name(` or `owner.name(` is a call, the same without the bracket a mention. */
  uses: [written: string, lines: number[]][];
  /** Strings that may name a template. */
  templates: [name: string, line: number][];
  registrations: Registration[];
}

export const TEMPLATE = /\.(?:html?|jinja2?|j2|ejs|pug|jade|hbs|handlebars|njk|twig|tmpl|gohtml|tpl|jsp|ftl|mustache)$/;
const TEMPLATE_NAME =
  /["'`]([\w./-]{1,200}\.(?:html?|jinja2?|j2|ejs|pug|jade|hbs|njk|twig|tmpl|gohtml|tpl|jsp|ftl))["'`]|\b(?:[rR]ender|ModelAndView)\(["']([\w/-]{1,200})["']/g;
const USE =
  /(?<![\w$])(?:([A-Za-z_$][\w$]{0,80})\??(?:\.|::))?([A-Za-z_$][\w$]{1,80})(?![\w$]|\??\.[A-Za-z_$]|::)(\s?\(|<\w{1,80}>\()?/g;
const DECLARES = /\b(?:def|function|func|func \([^)]*\)|class) $/;

export async function readFacts(files: ViewedFile[]): Promise<Facts[]> {
  const texts = files.map(({ path, lines }) => ({ path, text: lines.join('\n') }));
  const definitionsByPath = await findDefinitions(texts.filter(({ path }) => familyOf(path)));
  return texts.map(({ path, text }) => {
    const [family, lines] = [familyOf(path), text.split('\n')];
    const definitions = definitionsByPath.get(path) ?? [];
    const imports = family ? importsIn(text, family) : [];
    return {
      definitions,
      imports,
      uses: family ? usesIn(lines, imports) : operationsIn(lines),
      templates: templatesIn(lines),
      registrations: findRegistrations(path, text, definitions),
    };
  });
}

function templatesIn(lines: readonly string[]): Facts['templates'] {
  return lines.flatMap((line, index) =>
    [...line.matchAll(TEMPLATE_NAME)].map(([, file, view]): [string, number] => [file ?? view ?? '', index + 1]),
  );
}

/** Calls, what was imported, and names that are handed over whole, as a handler or a decorator is. */
function usesIn(lines: readonly string[], imports: Import[]): Facts['uses'] {
  const imported = new Set(imports.map(({ local }) => local));
  const uses = new Map<string, number[]>();
  for (const [index, line] of lines.entries()) {
    if (/^\s*(?:\/\/|#|\/?\*|import |from \S+ import )/.test(line)) continue;
    for (const { 0: matched, 1: owner, 2: name = '', 3: bracket, index: at } of line.matchAll(USE)) {
      const before = line.slice(Math.max(0, at - 60), at);
      const isHandedOver =
        /(?:^\s*|[(,@=[] ?|["'])$/.test(before) && /^["']?(?:[,)\]]|$)/.test(line.slice(at + matched.length));
      if (DECLARES.test(before) || !(bracket || isHandedOver || imported.has(owner ?? name))) continue;
      // A method of what a call or an index returned has an owner, but not one with a name.
      const written = `${owner ? `${owner}.` : before.endsWith('.') ? '_.' : ''}${name}${bracket ? '(' : ''}`;
      const known = uses.get(written) ?? [];
      if (known.at(-1) !== index + 1) known.push(index + 1);
      uses.set(written, known);
    }
  }
  return [...uses];
}

function operationsIn(lines: readonly string[]): Facts['uses'] {
  return lines.flatMap((line, index): Facts['uses'] => {
    const [, handler] = /\boperationId["']?: ?["']?([\w.]{1,200})/.exec(line) ?? [];
    return handler ? [[`${handler.split('.').slice(-2).join('.')}(`, [index + 1]]] : [];
  });
}
