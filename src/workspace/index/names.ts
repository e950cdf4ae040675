import { posix } from 'node:path';
import { groupBy } from '../../contracts/collections.ts';
import type { Definition } from './definitions.ts';
import { type Facts, TEMPLATE } from './facts.ts';
import { familyOf, type Import, Modules } from './imports.ts';
import { isAuxiliary } from './purpose.ts';

/** More definitions than this under one name, and none is taken to be meant. */
const MAX_MEANINGS = 3;
/** A name such as `get` is most likely a library's, even if the project defines one too. */
const TELLING_NAME = /[a-z][A-Z_]|^\w{9,}$/;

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
  in(path: string): (written: string) => Definition[] | 'ambiguous' {
    const family = familyOf(path);
    const { imports = [] } = this.facts.get(path) ?? {};
    const bindings = new Map(imports.map((each) => [each.local, this.bind(each, path)]));
    const open = new Set([
      ...(family === 'go' || family === 'java' ? this.modules.neighboursOf(path) : []),
      ...imports.flatMap((each) => (each.local === '*' ? this.bind(each, path).files : [])),
    ]);
    const linked = new Set([path, ...open, ...this.importedBy(path)]);
    const isReachable = (other: Definition) =>
      (!family || familyOf(other.path) === family) && (linked.has(other.path) || !isAuxiliary(other.path));

    return (written) => {
      const [, owner, local = '', bracket] = /^(?:(.+)\.)?([^(]+)(\()?$/.exec(written) ?? [];
      const binding = bindings.get(owner ?? local);
      if (binding?.files.length === 0) return [];
      const name = owner ? local : (binding?.name ?? local);
      const all = this.byName.get(name) ?? [];
      const within = (test: (other: string) => boolean) => all.filter((other) => test(other.path));
      const isOwn = !owner || /^(?:this|self|cls)$/.test(owner);
      const classes = owner ? this.byName.get(binding?.name ?? owner)?.filter(({ kind }) => kind === 'type') : [];
      const certain = [
        all.filter((other) =>
          classes?.some(
            (type) =>
              linked.has(type.path) &&
              type.path === other.path &&
              type.startLine < other.startLine &&
              other.endLine <= type.endLine,
          ),
        ),
        binding ? this.exported(binding.files, owner ? [name, binding.name] : [name, 'default']) : [],
        isOwn ? within((other) => other === path) : [],
        isOwn ? within((other) => open.has(other)) : [],
        owner
          ? within((other) => posix.parse(other).name.toLowerCase() === owner.toLowerCase()).filter(isReachable)
          : [],
      ].find((found) => found.length > 0);
      if (certain) return certain.slice(0, MAX_MEANINGS);

      const callable = all.filter((other) => other.kind !== 'value' && isReachable(other));
      const near = callable.filter((other) => linked.has(other.path));
      const isTelling = TELLING_NAME.test(name) || binding !== undefined || !family;
      if (!bracket && !binding) return owner && isTelling && near.length === 1 ? near : [];
      // In Java an import leads to the interface, and the code is in a class that implements it.
      const likely =
        near.length > 0 && !(family === 'java' && isTelling && callable.length <= MAX_MEANINGS) ? near : callable;
      if (likely !== near && !isTelling) return [];
      return likely.length > MAX_MEANINGS ? 'ambiguous' : likely;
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

  private bind({ module, name }: Import, path: string): { files: string[]; name?: string } {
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
