import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { filesUnder, root } from './project.mjs';

export const PAGE = 'src/console/page';
export const PAGE_FILES = { script: 'page/page.js', style: 'page/page.css', icon: 'page/icon.svg' };
/** Their code is in the page, so their licences must be too. */
const BUNDLED = ['preact', 'highlight.js'];

/** Returns the console's files, by their paths in dist/. */
export async function bundlePage() {
  const { build } = await import('esbuild');
  const read = (...path) => readFileSync(join(root, ...path), 'utf8');
  const { outputFiles } = await build({
    entryPoints: [join(root, PAGE, 'main.tsx')],
    tsconfig: join(root, PAGE, 'tsconfig.json'),
    bundle: true,
    format: 'esm',
    write: false,
    minify: true,
    logLevel: 'silent',
  });
  const licences = BUNDLED.map((name) => `/*! ${name}\n\n${read('node_modules', name, 'LICENSE')}*/\n`);
  const styles = filesUnder(join(root, PAGE, 'styles')).map((name) => read(PAGE, 'styles', name));
  return {
    [PAGE_FILES.script]: [outputFiles[0].text, ...licences].join('\n'),
    [PAGE_FILES.style]: styles.join('\n'),
    [PAGE_FILES.icon]: read(PAGE, 'icon.svg'),
  };
}
