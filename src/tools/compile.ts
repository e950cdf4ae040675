import { readFile } from 'node:fs/promises';
import { isBuiltin } from 'node:module';
import { dirname, extname, isAbsolute } from 'node:path';
import { pathToFileURL } from 'node:url';
import { type BuildFailure, type BuildOptions, build, type Plugin } from 'esbuild';
import { messageOf, UsageError } from '../contracts/errors.ts';
import { OWN_IMPORTS } from './module.ts';

/** A file of tools with its own imports, as one module. Packages stay where they are installed. */
export function compileTools(file: string): Promise<string> {
  return compile(file, {
    plugins: [toolImports],
    platform: 'node',
    sourcemap: 'inline',
    sourcesContent: false,
    sourceRoot: '/',
    outfile: '/tools.mjs',
  });
}

export async function compile(file: string, options: BuildOptions): Promise<string> {
  try {
    const { outputFiles } = await build({
      entryPoints: [file],
      bundle: true,
      format: 'esm',
      target: 'node20',
      logLevel: 'silent',
      ...options,
      write: false,
    });
    return outputFiles[0]?.text ?? '';
  } catch (error) {
    const { errors = [] }: Partial<BuildFailure> = Object(error);
    const lines = errors
      .slice(0, 5)
      .map(({ location, text }) => (location ? `${location.file}:${location.line}: ${text}` : text));
    throw new UsageError(lines.join('\n') || messageOf(error));
  }
}

const RESOLVING = Symbol('resolving');

const toolImports: Plugin = {
  name: 'tool imports',
  setup({ onResolve, onLoad, resolve }) {
    onResolve({ filter: /^[^./]/ }, async ({ path, kind, resolveDir, pluginData }) => {
      if (kind === 'entry-point' || pluginData === RESOLVING || isBuiltin(path) || isAbsolute(path)) return undefined;
      if (path === 'muster-agents/worker') return { path: OWN_IMPORTS.define, external: true };
      const found = await resolve(path, { kind, resolveDir, pluginData: RESOLVING });
      if (found.errors.length === 0) return { path: pathToFileURL(found.path).href, external: true };
      // zod comes with Muster, so a lone file needs no project around it.
      return path === 'zod' ? { path: OWN_IMPORTS.zod, external: true } : { errors: found.errors };
    });
    // The module will be loaded from elsewhere, and must still find the files beside its source.
    onLoad({ filter: /\.[cm]?[jt]s$/ }, async ({ path }) => {
      const meta = { url: pathToFileURL(path).href, dirname: dirname(path), filename: path };
      const source = await readFile(path, 'utf8');
      const contents = source.replace(/\bimport\.meta\.(url|dirname|filename)\b/g, (_, key: keyof typeof meta) =>
        JSON.stringify(meta[key]),
      );
      return { contents, loader: extname(path).endsWith('ts') ? 'ts' : 'js' };
    });
  },
};
