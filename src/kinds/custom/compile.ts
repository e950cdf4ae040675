import { mkdtemp, rm, writeFile } from 'node:fs/promises';
import { createRequire, isBuiltin } from 'node:module';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import type { Plugin } from 'esbuild';
import { messageOf, UsageError } from '../../contracts/errors.ts';
import { packageRoot } from '../../contracts/package.ts';
import { compile } from '../../tools/compile.ts';
import { loopCheckPlugin } from './loop-check-plugin.ts';

const own = (path: string) => join(packageRoot, 'dist/src', path);
const require = createRequire(join(packageRoot, 'package.json'));

/** A workflow as the one file that a worker runs. Two copies of Muster or of Temporal's SDK in it would not work together. */
export async function compileWorkflow(file: string): Promise<string> {
  // Webpack would refuse the same things, but take seconds over it and name no line.
  await compile(file, { plugins: [workflowImports], platform: 'neutral', mainFields: ['module', 'main'] });
  const { bundleWorkflowCode, DefaultLogger } = await import('@temporalio/worker');
  const folder = await mkdtemp(join(tmpdir(), 'muster-workflow-'));
  const problems: string[] = [];
  try {
    const workflowsPath = join(folder, 'workflows.js');
    const load = (path: string) => `require(${JSON.stringify(path)})`;
    await writeFile(
      workflowsPath,
      `exports.undo = ${load(own('workflows/undo.js'))}.undo;\n` +
        `exports.workflow = ${load(own('kinds/custom/workflow/define.js'))}.workflowIn(${JSON.stringify(file)}, () => ${load(file)});\n`,
    );
    const { code } = await bundleWorkflowCode({
      workflowsPath,
      logger: new DefaultLogger('ERROR', ({ message }) => problems.push(message)),
      webpackConfigHook: (config) => ({
        ...config,
        plugins: [...(config.plugins ?? []), loopCheckPlugin],
        resolve: {
          ...config.resolve,
          modules: ['node_modules', ...(require.resolve.paths('zod') ?? [])],
          alias: {
            ...config.resolve?.alias,
            'muster-agents/workflow$': own('library/workflow.js'),
            '@temporalio/workflow$': require.resolve('@temporalio/workflow'),
          },
        },
      }),
    });
    return code;
  } catch (error) {
    throw new UsageError(`${file} cannot be bundled: ${problems.join('\n') || messageOf(error)}`);
  } finally {
    await rm(folder, { recursive: true, force: true });
  }
}

const workflowImports: Plugin = {
  name: 'workflow imports',
  setup({ onResolve }) {
    onResolve({ filter: /^[^./]/ }, ({ path, kind }) => {
      if (kind === 'entry-point') return undefined;
      if (/^(muster-agents\/workflow|@temporalio\/(workflow|common)|zod(\/.*)?)$/.test(path)) return { external: true };
      if (!isBuiltin(path) && !/^(muster-agents|@temporalio)(\/|$)/.test(path)) return undefined;
      return {
        errors: [
          {
            text: `A workflow must be deterministic, so it cannot import ${path}. Do that in a tool, and pass it with --tools.`,
          },
        ],
      };
    });
  },
};
