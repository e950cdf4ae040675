// Writes playbooks/schema.json, for editors. Run it after a build; a test fails when it is out of date.

import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { kinds } from '../dist/src/kinds/index.js';
import { playbookFile } from '../dist/src/launch/playbooks.js';
import { playbookSchema } from '../dist/src/plan/playbook-schema.js';
import { root } from './lib/project.mjs';

writeFileSync(join(root, 'playbooks/schema.json'), `${JSON.stringify(playbookSchema(playbookFile({ kinds })))}\n`);
