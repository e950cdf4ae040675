import { posix } from 'node:path';

/** The languages that ast-grep parses, each with its extensions. Ast-grep itself knows the first. */
const CODE = {
  javascript: ['js', 'jsx', 'mjs', 'cjs'],
  typescript: ['ts', 'mts', 'cts'],
  tsx: ['tsx'],
  python: ['py', 'pyi', 'pyw', 'wsgi'],
  go: ['go'],
  java: ['java'],
  bash: ['sh', 'bash', 'zsh', 'ksh', 'bats'],
  c: ['c', 'h'],
  cpp: ['cpp', 'cc', 'cxx', 'hpp', 'hh', 'hxx'],
  csharp: ['cs'],
  dart: ['dart'],
  elixir: ['ex', 'exs'],
  haskell: ['hs'],
  hcl: ['hcl', 'tf', 'tfvars'],
  kotlin: ['kt', 'kts'],
  lua: ['lua'],
  nix: ['nix'],
  php: ['php'],
  ruby: ['rb', 'rake', 'gemspec'],
  rust: ['rs'],
  scala: ['scala', 'sc', 'sbt'],
  solidity: ['sol'],
  swift: ['swift'],
  zig: ['zig'],
};
const DATA = {
  css: ['css', 'scss'],
  html: ['html', 'htm', 'xhtml', 'vue', 'svelte'],
  json: ['json'],
  markdown: ['md', 'markdown'],
  yaml: ['yml', 'yaml'],
};
const EXTENSIONS = new Map(Object.entries({ ...CODE, ...DATA }));
const BY_EXTENSION = new Map(
  [...EXTENSIONS].flatMap(([language, all]) => all.map((each) => [each, language] as const)),
);
const ALIASES = new Map(
  Object.entries({ golang: 'go', 'c++': 'cpp', 'c#': 'csharp', shell: 'bash', terraform: 'hcl' }),
);

export const languages = [...EXTENSIONS.keys()];

/** Also takes an extension or a common alias, in any case. */
export function languageNamed(name: string): string | undefined {
  const lower = name.toLowerCase();
  return EXTENSIONS.has(lower) ? lower : (ALIASES.get(lower) ?? BY_EXTENSION.get(lower));
}

export function namedLanguages(rule: { language?: string[] }): string[] | undefined {
  return rule.language?.map((name) => languageNamed(name) ?? name);
}

/** Ast-grep parses TSX apart, but whoever says TypeScript means it too. */
export function isAmong(language: string, named: string[]): boolean {
  return named.includes(language) || (language === 'tsx' && named.includes('typescript'));
}

export function languageOf(path: string): string | undefined {
  return BY_EXTENSION.get(posix.extname(path).slice(1).toLowerCase());
}

/** The file's own language, and those of the scripts and styles that ast-grep finds in it. */
export function languagesIn(path: string): string[] {
  const language = languageOf(path);
  if (language === 'html') return [language, 'javascript', 'typescript', 'css'];
  return language ? [language] : [];
}

export function extensionOf(language: string): string {
  return EXTENSIONS.get(language)?.[0] ?? language;
}

export function isCode(language: string): boolean {
  return Object.hasOwn(CODE, language);
}

/** Source that ast-grep does not parse. */
const OTHER_SOURCE =
  /\.(?:ipynb|vue|svelte|astro|pl|pm|r|jl|m|mm|groovy|gradle|clj[sc]?|erl|fsx?|vb|ps1|bat|cmd|jsp|aspx?|cshtml|erb|ejs|twig|phtml|ml|nim|pas|cob|cbl|f90|asm)$/i;

export function isSourceName(path: string): boolean {
  return isCode(languageOf(path) ?? '') || OTHER_SOURCE.test(path);
}
