// Runs the tests, installing first if need be. The rest of the set-up is vitest's: see test-setup.mjs.

import { join } from 'node:path';
import { installIfStale } from './lib/install.mjs';
import { handOver, root } from './lib/project.mjs';

await installIfStale({ withTools: true });
handOver(join(root, 'node_modules/vitest/vitest.mjs'), ['run', ...process.argv.slice(2)]);
