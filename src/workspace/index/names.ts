import { posix } from 'node:path';
import { groupBy } from '../../contracts/collections.ts';
import type { Definition } from './definitions.ts';
import { type Facts, TEMPLATE } from './facts.ts';
import { type Family, familyOf, type Import, Modules } from './imports.ts';
import { isAuxiliary } from './purpose.ts';

/** More definitions than this under one name, and none is taken to be meant. */
const MAX_MEANINGS = 3;
/** A name such as `get` is most likely a library's, even if the project defines one too. */
const TELLING_NAME = /[a-z][A-Z_]|^\w{9,}$/;

/** What an import leads to. Without `name`, the module itself. */
interface Binding {
  files: string[];
  name?: string;
}

/** What one file can see. */
interface FileScope {
  path: string;
  family: Family | undefined;
  /** By local name. */
  bindings: Map<string, Binding>;
  /** The files whose names it can use without importing each. */
  open: Set<string>;
  /** Those, the files that it imports, and itself. */
  linked: Set<string>;
}

/** `name` or `owner.name`, as a file has it. */
interface Use {
  owner?: string;
  name: string;
  binding?: Binding;
  isCall: boolean;
}

/** Tells what a name in a file means: by that file's imports where they say, and otherwise by the name alone. */
export class Names {
  readonly byName: Map<string, Definition[]>;
  private readonly modules: Modules;
  private readonly templates: Map<string, string[]>;

  constructor(private readonly facts: ReadonlyMap<string, Facts>) {
    const paths = [...facts.keys()];
    this.byName = groupBy(
      [...facts.values()].flatMap(({ definitions }) => definitions),
      ({ name }) => name,
    );
    this.modules = new Modules(paths.filter(familyOf));
    this.templates = groupBy(
      paths.filter((path) => TEMPLATE.test(path)),
      (path) => posix.parse(path).name,
    );
  }

  /** The resolver of one file. It gives none for what is not the project's, and `ambiguous` where it cannot tell. */
  resolverFor(path: string): (written: string) => Definition[] | 'ambiguous' {
    const scope = this.scopeOf(path);
    return (written) => {
      const [, owner, local = '', bracket] = /^(?:(.+)\.)?([^(]+)(\()?$/.exec(written) ?? [];
      const binding = scope.bindings.get(owner ?? local);
      if (binding?.files.length === 0) return [];
      const use = { owner, name: owner ? local : (binding?.name ?? local), binding, isCall: bracket !== undefined };
      return this.certainMeanings(use, scope)?.slice(0, MAX_MEANINGS) ?? this.likelyMeanings(use, scope);
    };
  }

  importedBy(path: string): string[] {
    return [...new Set(this.facts.get(path)?.imports.flatMap((each) => this.bind(each, path).files))];
  }

  templateNamed(name: string): string | undefined {
    const wanted = `/${name.replace(/^[./]+/, '')}`;
    const alike = this.templates.get(posix.parse(name).name) ?? [];
    const found = alike.filter((path) =>
      [path, path.replace(TEMPLATE, '')].some((each) => `/${each}`.endsWith(wanted)),
    );
    return found.sort((a, b) => a.length - b.length)[0];
  }

  private scopeOf(path: string): FileScope {
    const family = familyOf(path);
    const { imports = [] } = this.facts.get(path) ?? {};
    const bindings = new Map(imports.map((each) => [each.local, this.bind(each, path)]));
    const open = new Set([
      ...(family === 'go' || family === 'java' ? this.modules.neighboursOf(path) : []),
      ...imports.flatMap((each) => (each.local === '*' ? this.bind(each, path).files : [])),
    ]);
    return { path, family, bindings, open, linked: new Set([path, ...open, ...this.importedBy(path)]) };
  }

  /** By the first of these that gives any: the owner's class, the import, the file, its package, a file named like the owner. */
  private certainMeanings({ owner, name, binding }: Use, scope: FileScope): Definition[] | undefined {
    const all = this.byName.get(name) ?? [];
    const inFiles = (test: (path: string) => boolean) => all.filter(({ path }) => test(path));
    const owners = (owner && this.byName.get(binding?.name ?? owner)) || [];
    const classes = owners.filter(({ kind, path }) => kind === 'type' && scope.linked.has(path));
    const isOwn = !owner || /^(?:this|self|cls)$/.test(owner);
    const isNamedLikeOwner = (path: string) => posix.parse(path).name.toLowerCase() === owner?.toLowerCase();
    return [
      all.filter((each) => classes.some((type) => isMemberOf(type, each))),
      binding ? this.exported(binding.files, [name, owner ? binding.name : 'default']) : [],
      isOwn ? inFiles((path) => path === scope.path) : [],
      isOwn ? inFiles((path) => scope.open.has(path)) : [],
      owner ? inFiles(isNamedLikeOwner).filter((each) => isReachable(each, scope)) : [],
    ].find((found) => found.length > 0);
  }

  /** By the name alone, in linked files first. */
  private likelyMeanings({ owner, name, binding, isCall }: Use, scope: FileScope): Definition[] | 'ambiguous' {
    const callable = (this.byName.get(name) ?? []).filter((each) => each.kind !== 'value' && isReachable(each, scope));
    const near = callable.filter(({ path }) => scope.linked.has(path));
    const isTelling = TELLING_NAME.test(name) || binding !== undefined || !scope.family;
    if (!isCall && !binding) return owner && isTelling && near.length === 1 ? near : [];
    if (near.length === 0 && !isTelling) return [];
    // In Java an import leads to the interface, and the code is in a class that implements it.
    const mayBeInterface = scope.family === 'java' && isTelling && callable.length <= MAX_MEANINGS;
    const likely = near.length === 0 || mayBeInterface ? callable : near;
    return likely.length > MAX_MEANINGS ? 'ambiguous' : likely;
  }

  private bind({ module, name }: Import, path: string): Binding {
    // Python imports a module from its package in the same words as a name from a module.
    const inner = familyOf(path) === 'python' && name ? `${module.replace(/(\w)$/, '$1.')}${name}` : undefined;
    const asModule = inner ? this.modules.filesOf(inner, path) : [];
    return asModule.length > 0 ? { files: asModule } : { files: this.modules.filesOf(module, path), name };
  }

  /** The definitions of the first of these names that the files have. */
  private exported(files: string[], names: (string | undefined)[]): Definition[] {
    const definitions = files.flatMap((file) => this.facts.get(file)?.definitions ?? []);
    return (
      names.map((name) => definitions.filter((each) => each.name === name)).find((found) => found.length > 0) ?? []
    );
  }
}

function isReachable({ path }: Definition, { family, linked }: FileScope): boolean {
  return (!family || familyOf(path) === family) && (linked.has(path) || !isAuxiliary(path));
}

function isMemberOf(type: Definition, { path, startLine, endLine }: Definition): boolean {
  return type.path === path && type.startLine < startLine && endLine <= type.endLine;
}
