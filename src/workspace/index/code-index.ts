import { groupBy } from '../../contracts/collections.ts';
import type { Span } from '../../contracts/snapshot.ts';
import type { Definition } from './definitions.ts';
import type { Registration } from './entry-points.ts';
import type { Facts } from './facts.ts';
import { familyOf } from './imports.ts';
import { Names } from './names.ts';
import { isAuxiliary } from './purpose.ts';

export interface Reference {
  path: string;
  line: number;
  target: Definition;
}

export interface EntryPoint extends Registration {
  /** The code that takes the request: the registration's own lines, or a function that it names. */
  handler: Span;
}

/** A registration longer than this has its handler written into it. */
const MAX_BARE_LINES = 8;

/** Definitions, references, imports and entry points. It goes by names, so it can miss a link and can guess one wrong. */
export class CodeIndex {
  readonly entryPoints: EntryPoint[];
  private readonly names: Names;
  private readonly outgoing = new Map<string, Reference[]>();
  private readonly incoming = new Map<Definition, Reference[]>();
  private readonly ambiguous = new Map<string, Facts['uses']>();
  private readonly renderers: Map<string, Omit<Reference, 'target'>[]>;
  private readonly entriesByHandler: Map<string, EntryPoint[]>;

  /** `notices` say what it lacks. */
  constructor(
    private readonly facts: ReadonlyMap<string, Facts>,
    readonly notices: string[] = [],
  ) {
    this.names = new Names(facts);
    for (const path of facts.keys()) this.link(path);
    this.entryPoints = [...facts].flatMap(([path, { registrations }]) =>
      isAuxiliary(path) ? [] : registrations.flatMap((each) => this.entryPointOf(each)),
    );
    const renderings = [...facts].flatMap(([path, { templates }]) =>
      templates.map(([name, line]) => ({ path, line, template: this.names.templateNamed(name) ?? '' })),
    );
    this.renderers = groupBy(renderings, ({ template }) => template);
    this.entriesByHandler = groupBy(this.entryPoints, ({ handler }) => handler.path);
  }

  definitionsNamed(name: string): Definition[] {
    return this.names.byName.get(name) ?? [];
  }

  definitionsIn(path: string): Definition[] {
    return this.facts.get(path)?.definitions ?? [];
  }

  /** The outermost function, or else the innermost other definition. */
  definitionAround(path: string, line: number): Definition | undefined {
    const around = this.definitionsIn(path).filter(({ startLine, endLine }) => startLine <= line && line <= endLine);
    return around.find(({ kind }) => kind === 'function') ?? around.at(-1);
  }

  referencesTo(definition: Definition): Reference[] {
    return this.incoming.get(definition) ?? [];
  }

  /** What these lines use, apart from what they define themselves, in the order of first use. */
  usedBy(span: Span): Definition[] {
    const references = (this.outgoing.get(span.path) ?? []).filter(({ line }) => holds(span, line));
    const isOwn = ({ path, startLine, endLine }: Span) =>
      path === span.path && holds(span, startLine) && holds(span, endLine);
    return [...new Set(references.map(({ target }) => target))].filter((target) => !isOwn(target));
  }

  /** Names in these lines that too many definitions have for one to be chosen. */
  unresolvedIn(span: Span): string[] {
    const uses = (this.ambiguous.get(span.path) ?? []).filter(([, lines]) => lines.some((line) => holds(span, line)));
    return uses.map(([written]) => written.replace(/^.*\.|\($/g, ''));
  }

  /** The project's files that this one imports, calls or renders. */
  dependenciesOf(path: string): string[] {
    const whole = { path, startLine: 1, endLine: Infinity };
    // A Go import names a whole package.
    const imported = familyOf(path) === 'go' ? [] : this.names.importedBy(path);
    const all = [...imported, ...this.usedBy(whole).map((target) => target.path), ...this.templatesOf(whole)];
    return [...new Set(all)].filter((other) => other !== path);
  }

  /** The lines that name a template. */
  renderersOf(template: string): Omit<Reference, 'target'>[] {
    return this.renderers.get(template) ?? [];
  }

  templatesOf(span: Span): string[] {
    const named = (this.facts.get(span.path)?.templates ?? []).filter(([, line]) => holds(span, line));
    return [...new Set(named.flatMap(([name]) => this.names.templateNamed(name) ?? []))];
  }

  /** Those whose handlers begin in these lines. */
  entryPointsIn(span: Span): EntryPoint[] {
    return (this.entriesByHandler.get(span.path) ?? []).filter(({ handler }) => holds(span, handler.startLine));
  }

  private link(path: string): void {
    const meaningOf = this.names.resolverFor(path);
    const [references, ambiguous]: [Reference[], Facts['uses']] = [[], []];
    for (const [written, lines] of this.facts.get(path)?.uses ?? []) {
      const targets = meaningOf(written);
      if (targets === 'ambiguous') ambiguous.push([written, lines]);
      else for (const target of targets) for (const line of lines) references.push({ path, line, target });
    }
    // Where a method is declared, its name reads like a call.
    const real = references.filter(({ line, target }) => target.path !== path || !holds(target, line));
    for (const reference of real) {
      const known = this.incoming.get(reference.target);
      if (known) known.push(reference);
      else this.incoming.set(reference.target, [reference]);
    }
    this.outgoing.set(
      path,
      real.sort((a, b) => a.line - b.line),
    );
    this.ambiguous.set(path, ambiguous);
  }

  /** Guards come before the handler, so of the functions that a registration names, the last is taken. */
  private entryPointOf(registration: Registration): EntryPoint[] {
    const { path, startLine, endLine, name, isInline } = registration;
    const isBare = !isInline && endLine - startLine < MAX_BARE_LINES;
    const named = isBare ? this.usedBy(registration).findLast(({ kind }) => kind !== 'value') : undefined;
    // A specification may describe another program, or name its operations freely.
    if (!named && !familyOf(path) && name.startsWith('operationId')) return [];
    const handler = named ?? registration;
    return [
      { ...registration, handler: { path: handler.path, startLine: handler.startLine, endLine: handler.endLine } },
    ];
  }
}

function holds({ startLine, endLine }: Span, line: number): boolean {
  return startLine <= line && line <= endLine;
}
