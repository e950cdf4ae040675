// What a second audit costs in calls and in disk, when agents search and read.

import { execFileSync } from 'node:child_process';
import { readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { startMuster } from '../lib/engines.mjs';
import { writeFiles } from '../lib/programs.mjs';
import { programFile, programFiles, searchingAgents } from '../lib/searching-agents.mjs';
import { succeeded, withEngine, withRepository } from '../lib/trial.mjs';

/** About 20 MB. */
const FILES = 2000;
const CALLS_AN_AUDITOR = 7;

export function reaudit({ env }) {
  return withRepository(programFiles(FILES), (repository) => {
    const edit = (path, change) =>
      writeFileSync(join(repository, path), change(readFileSync(join(repository, path), 'utf8')));
    const comment = (path) => edit(path, (text) => `// Callers pass whole records.\n${text}`);
    let calls = 0;
    const agents = searchingAgents(repository);
    const job = { repository, env, atOnce: 32, unitFiles: 16, script: (request) => ++calls && agents(request) };

    return withEngine(startMuster, job, async ({ program, audit, close, home }) => {
      async function measured(running) {
        await succeeded(running);
        await close();
        return { calls, megabytes: Number.parseInt(execFileSync('du', ['-sk', home]), 10) / 1000 };
      }
      const first = await measured(program);
      let last = first;
      async function after(change) {
        change();
        const before = last;
        last = await measured(audit());
        return { calls: last.calls - before.calls, megabytes: last.megabytes - before.megabytes };
      }
      const row = (measure, result, target, isMet) => ({ measure, engine: 'Muster', result, target, isMet });
      const share = (part, whole) => `${((100 * part) / whole).toFixed(1)}%`;
      const callsRow = (what, paid, target, most) =>
        row(`re-audit: ${what}`, `${paid.calls} calls: ${share(paid.calls, first.calls)}`, target, paid.calls <= most);
      const owners = ['its unit, and 5%', CALLS_AN_AUDITOR + 0.05 * first.calls];

      const oneLine = await after(() => edit(programFile(501)[0], (text) => text.replace('.map(', '.flatMap(')));
      return [
        row(`audit of ${FILES} files`, `${first.calls} calls, ${first.megabytes.toFixed(0)} MB of disk`),
        callsRow('one line changed', oneLine, ...owners),
        row(
          'that re-audit: disk',
          `${oneLine.megabytes.toFixed(1)} MB: ${share(oneLine.megabytes, first.megabytes)}`,
          'under 5%',
          oneLine.megabytes < 0.05 * first.megabytes,
        ),
        callsRow(
          'a comment in a much-imported file outside the scope',
          await after(() => comment('lib/l0.js')),
          'under 2%',
          0.02 * first.calls,
        ),
        callsRow('a comment in a shared file within it', await after(() => comment('src/shared/s0.js')), ...owners),
        callsRow('one new file', await after(() => writeFiles(repository, [programFile(FILES + 1)])), ...owners),
        callsRow('one file deleted', await after(() => rmSync(join(repository, programFile(1333)[0])))),
        callsRow(
          'code changed in that much-imported file',
          await after(() => edit('lib/l0.js', (text) => text.replace('.map(', '.flatMap('))),
        ),
      ];
    });
  });
}
