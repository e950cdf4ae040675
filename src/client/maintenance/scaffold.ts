import { readFile, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { hasCode, messageOf, UsageError } from '../../contracts/errors.ts';
import { packageRoot } from '../../contracts/package.ts';

const TEMPLATES = {
  audit: { name: 'audit.yaml', command: 'muster audit --playbook' },
  migration: { name: 'migration.yaml', command: 'muster migrate --playbook' },
  campaign: { name: 'campaign.yaml', command: 'muster campaign' },
  workflow: { name: 'workflow.ts', command: 'muster run' },
  tools: { name: 'tools.ts', command: 'muster run workflow.ts --tools' },
};

/** Never overwrites. */
export async function scaffold(
  kind: keyof typeof TEMPLATES,
  file = TEMPLATES[kind].name,
): Promise<{ file: string; next: string }> {
  const { name, command } = TEMPLATES[kind];
  const template = await readFile(join(packageRoot, 'templates', name), 'utf8');
  const schema = pathToFileURL(join(packageRoot, 'playbooks/schema.json')).href;
  await writeFile(file, template.replace('../playbooks/schema.json', schema), { flag: 'wx' }).catch((error) => {
    throw new UsageError(
      `${file} ${hasCode(error, 'EEXIST') ? 'already exists' : `cannot be written (${messageOf(error)})`}. Name another file.`,
    );
  });
  return { file, next: `${command} ${file}` };
}
