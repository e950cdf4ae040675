// The tests' stand-ins and servers, bundled, since Node 20 cannot import TypeScript.

import { join, relative, resolve } from 'node:path';
import { pathToFileURL } from 'node:url';
import { build } from 'esbuild';
import { root } from '../../scripts/lib/project.mjs';

const MODULES = ['approvers', 'forges/index', 's3'];
const outfile = join(root, 'node_modules/.cache/muster-chaos/support.mjs');

const outsideVitest = {
  name: 'outside-vitest',
  setup({ onResolve, onLoad }) {
    onResolve({ filter: /^vitest$/ }, ({ path }) => ({ path, namespace: 'stub' }));
    onLoad({ filter: /./, namespace: 'stub' }, () => ({
      contents: "export const onTestFinished = (close) => process.on('exit', close), beforeAll = 0, afterAll = 0;",
    }));
    onResolve({ filter: /\/src\// }, ({ path, resolveDir }) => ({
      path: join(root, 'dist', relative(root, resolve(resolveDir, path))).replace(/\.ts$/, '.js'),
      external: true,
    }));
  },
};

process.setMaxListeners(0);
await build({
  stdin: { contents: MODULES.map((name) => `export * from './test/support/${name}.ts';`).join(''), resolveDir: root },
  bundle: true,
  format: 'esm',
  platform: 'node',
  packages: 'external',
  plugins: [outsideVitest],
  outfile,
});

export const { configureApprovers, newKey, startForge, startS3 } = await import(pathToFileURL(outfile));
