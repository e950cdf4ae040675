// Builds dist/, and checks the types.

import { build } from './lib/compile.mjs';
import { installIfStale } from './lib/install.mjs';
import { say } from './lib/project.mjs';

await installIfStale();
const problems = await build({ checkTypes: true });
for (const problem of problems) say(problem);
process.exitCode = problems.length > 0 ? 1 : 0;
