import type { BundleOptions } from '@temporalio/worker';
import { isForeign } from '../../contracts/protocol/place.ts';

type WebpackConfig = Parameters<NonNullable<BundleOptions['webpackConfigHook']>>[0];
type Plugin = NonNullable<WebpackConfig['plugins']>[number];

const NAME = 'loop checks';

/** Has every loop of the user's own call `musterCheckLoop`, which `workflowIn` provides. */
export const loopCheckPlugin: Plugin = (compiler) => {
  const { ConstDependency } = compiler.webpack.dependencies;
  compiler.hooks.normalModuleFactory.tap(NAME, (factory) => {
    for (const type of ['javascript/auto', 'javascript/esm'] as const) {
      factory.hooks.parser.for(type).tap(NAME, (parser) => {
        parser.hooks.statement.tap(NAME, (statement) => {
          const { type } = statement;
          if (
            type !== 'ForStatement' &&
            type !== 'ForOfStatement' &&
            type !== 'WhileStatement' &&
            type !== 'DoWhileStatement'
          )
            return;
          const { module } = parser.state;
          const { range } = statement.body;
          if (!range || isForeign(module.resource)) return;
          module.addPresentationalDependency(new ConstDependency('{globalThis.musterCheckLoop?.();', range[0]));
          module.addPresentationalDependency(new ConstDependency('}', range[1]));
        });
      });
    }
  });
};
