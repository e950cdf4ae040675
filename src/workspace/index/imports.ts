import { posix } from 'node:path';
import { groupBy } from '../../contracts/collections.ts';
import { languageOf } from '../rules/languages.ts';
import { isAuxiliary } from './purpose.ts';

/** `local` is the name in the importing file. `name` is the one in the module; without it, the module itself is meant. */
export interface Import {
  module: string;
  local: string;
  name?: string;
}

export type Family = 'script' | 'python' | 'go' | 'java';

/** Languages of one family can call each other. */
export function familyOf(path: string): Family | undefined {
  const language = languageOf(path);
  if (language === 'javascript' || language === 'typescript' || language === 'tsx') return 'script';
  return language === 'python' || language === 'go' || language === 'java' ? language : undefined;
}

const SCRIPT_IMPORT =
  /\b(?:import|export)\s(?<names>[\w$*{},\s]{1,2000}?)\sfrom\s?['"](?<module>[^'"\n]+)|(?:(?:const|let|var)\s(?<bound>[\w${},:\s]{1,1000}?)=\s?)?\b(?:require|import)\(['"](?<required>[^'"\n]+)['"]\)(?:\.(?<part>\w+))?/g;

const READERS: Record<Family, (text: string) => Import[]> = {
  script: (text) =>
    [...text.matchAll(SCRIPT_IMPORT)].flatMap(({ groups = {} }) => {
      const module = groups.module ?? groups.required ?? '';
      const clause = (groups.names ?? groups.bound ?? '').replace(/\btype\s/g, '');
      const [, listed = ''] = /\{([^}]*)/.exec(clause) ?? [];
      const [whole = ''] = /[\w$]+(?=[\s,]*$)/.exec(clause.replace(/\{[^}]*\}/, '')) ?? [];
      return [{ module, local: whole, name: groups.part }, ...namesIn(listed, module)];
    }),
  python: (text) =>
    [...text.matchAll(/^[ \t]*(?:from ([\w.]+) )?import (?:\(([^)]{1,4000})|([^\n#]{1,1000}))/gm)].flatMap(
      ([, from, inBrackets, onLine]) => {
        const names = namesIn(inBrackets ?? onLine ?? '', from ?? '');
        return from ? names : names.map(({ local, name = '' }) => ({ module: name, local: lastPart(local) }));
      },
    ),
  go: (text) =>
    [...text.matchAll(/^import (?:\([^)]{1,8000}|[^\n]{1,300})/gm)].flatMap(([block]) =>
      [...block.slice('import'.length).matchAll(/(\w{1,80} )?"([^"\n]+)"/g)].map(([, alias, module = '']) => ({
        module,
        local: alias?.trim() ?? posix.basename(module),
      })),
    ),
  java: (text) =>
    [...text.matchAll(/^import (static )?([\w.]+)\.(\w+|\*);/gm)].map(([, isStatic, owner = '', name = '']) => ({
      module: isStatic || name === '*' ? owner : `${owner}.${name}`,
      local: name,
      name,
    })),
};

export function importsIn(text: string, family: Family): Import[] {
  return READERS[family](text);
}

function namesIn(list: string, module: string): Import[] {
  return list.split(',').flatMap((item) => {
    const [, name, alias] = /^\s*([\w$.*]+)(?:(?:\s+as\s|\s?:)\s*([\w$]+))?/.exec(item) ?? [];
    return name ? { module, local: alias ?? name, name } : [];
  });
}

function lastPart(dotted: string): string {
  return dotted.slice(dotted.lastIndexOf('.') + 1);
}

/** Finds the files that an import means by the end of their paths, so it needs no build's configuration. */
export class Modules {
  private readonly byLastPart: Map<string, string[]>;
  private readonly byFolder: Map<string, string[]>;
  private readonly byWorkspace: Map<string, string[]>;

  constructor(paths: string[]) {
    this.byLastPart = groupBy(paths, (path) => posix.basename(stemOf(path)));
    this.byFolder = groupBy(paths, posix.dirname);
    const shipped = paths.filter((path) => familyOf(path) === 'script' && !isAuxiliary(path));
    this.byWorkspace = groupBy(shipped, (path) => /(?:^|\/)(?:packages|libs)\/([^/]+)\//.exec(path)?.[1] ?? '/');
  }

  /** None for a module that is not the project's. */
  filesOf(module: string, importer: string): string[] {
    const family = familyOf(importer);
    if (family === 'go') return this.packageOf(module, importer);
    const written = family === 'script' ? module.replace(/^[@~#]\/?/, '') : dottedAsPath(module);
    const isRelative = written.startsWith('.');
    const stem = stemOf(isRelative ? posix.join(posix.dirname(importer), written) : written).replace(/\/$/, '');
    const rootOf = (path: string) => stemOf(path).slice(0, -stem.length);
    const found = (this.byLastPart.get(posix.basename(stem)) ?? []).filter(
      (path) =>
        familyOf(path) === family && (stemOf(path) === stem || (!isRelative && stemOf(path).endsWith(`/${stem}`))),
    );
    const beside = found.filter((path) => importer.startsWith(rootOf(path)));
    // One word, such as `json`, is a library's name unless the file lies at a root that the importer is under too.
    const files = beside.length > 0 || !stem.includes('/') ? beside : found;
    return files.length === 0 && family === 'script' && !isRelative ? this.workspaceOf(module) : files;
  }

  /** The files of its folder, which in Go and Java see each other without an import. */
  neighboursOf(path: string): string[] {
    return this.byFolder.get(posix.dirname(path)) ?? [];
  }

  /** A package of a monorepo is taken to be named like its folder. */
  private workspaceOf(module: string): string[] {
    const [name = ''] = module.replace(/^@[^/]*\//, '').split('/');
    return this.byWorkspace.get(name) ?? [];
  }

  /** The module's root may be any folder above the importer. */
  private packageOf(module: string, importer: string): string[] {
    const [parts, above] = [module.split('/'), importer.split('/')];
    const roots = above.map((_, index) => above.slice(0, index));
    const folders = parts
      .slice(1)
      .flatMap((_, index) => roots.map((root) => [...root, ...parts.slice(index + 1)].join('/')));
    return folders.map((folder) => this.byFolder.get(folder)).find(Boolean) ?? [];
  }
}

function stemOf(path: string): string {
  return path.replace(/\.(?:[cm]?[jt]sx?|py|java)$/, '').replace(/\/(?:index|__init__)$/, '');
}

function dottedAsPath(module: string): string {
  const [dots = ''] = /^\.*/.exec(module) ?? [];
  const start = dots ? `./${'../'.repeat(dots.length - 1)}` : '';
  return start + module.slice(dots.length).replaceAll('.', '/');
}
