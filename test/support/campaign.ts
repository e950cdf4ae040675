import { join } from 'node:path';
import { stringify } from 'yaml';
import { tempFolder, tempRepository } from './repository.ts';

export function campaignFile(playbook, repositories) {
  const text = stringify({ kind: 'campaign', name: 'services', playbook, repositories });
  return join(tempFolder({ 'campaign.yaml': text }), 'campaign.yaml');
}

/** Entries r0, r1 and so on. No two have the same text, or one would reuse the other's calls. */
export function repositoriesOf(count, filesOf) {
  return Array.from({ length: count }, (_, n) => ({ name: `r${n}`, path: tempRepository(filesOf(n)) }));
}

/** The first file has a flaw. */
export function serviceFiles(n, count = 2) {
  const text = (m) => `export function s${n}f${m}(input) {\n  return ${m === 0 ? 'eval' : 'String'}(input);\n}\n`;
  return Object.fromEntries(Array.from({ length: count }, (_, m) => [`src/f${m}.js`, text(m)]));
}

export function statusesByName({ runs }) {
  return Object.fromEntries(runs.map(({ repository, status }) => [repository, status]));
}
