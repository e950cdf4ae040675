// The code index, and the plan of a security audit, on a clone of each `--repository`.

import { execFileSync } from 'node:child_process';
import { appendFileSync, mkdtempSync } from 'node:fs';
import { basename, join } from 'node:path';
import { runContextOf } from '../../dist/src/agents/run-context.js';
import { Session } from '../../dist/src/client/session.js';
import { sum } from '../../dist/src/contracts/collections.js';
import { subtract } from '../../dist/src/findings/spans.js';
import { planAuditors } from '../../dist/src/kinds/audit/plan/auditors.js';
import { auditor } from '../../dist/src/kinds/audit/roles/auditor.js';
import { kinds } from '../../dist/src/kinds/index.js';
import { prepareLaunch } from '../../dist/src/launch/launch.js';
import { planScope } from '../../dist/src/plan/scope.js';
import { withSource } from '../../dist/src/workspace/snapshot/bundled.js';
import { scratch, secondsSince } from '../lib/trial.mjs';

const EDITED_FILES = 3;

export async function index({ repository: repositories }) {
  const rows = [];
  for (const repository of repositories) rows.push(...(await rowsFor(repository)));
  return rows;
}

async function rowsFor(repository) {
  const [path, home] = ['clone-', 'home-'].map((name) => mkdtempSync(join(scratch, name)));
  execFileSync('git', ['clone', '--quiet', repository, path]);
  // No call is made, so the model needs no server.
  const env = { MUSTER_HOME: home, MUSTER_MODEL: 'none', OPENAI_BASE_URL: 'http://127.0.0.1:9/v1' };
  const session = await Session.open({ env });
  async function withIndex(use) {
    const { manifest } = await prepareLaunch(session, kinds.audit.launch, { path });
    return withSource(session, manifest, async (source) => {
      const context = runContextOf(manifest, session, source);
      const startMs = performance.now();
      await context.index();
      return { seconds: secondsSince(startMs), files: source.files.length, ...(await use?.(context)) };
    });
  }
  const cold = await withIndex(describePlan);
  for (const { handler } of cold.entryPoints.slice(0, EDITED_FILES)) appendFileSync(join(path, handler.path), '\n');
  const warm = await withIndex();
  await session.close();

  const { entryPoints, whole, lastUnit, units, share } = cold;
  const row = (measure, result, target, isMet) => ({ measure, engine: 'Muster', result, target, isMet });
  return [
    row(
      `indexing the ${cold.files} files of ${basename(repository)}`,
      `${cold.seconds.toFixed(1)} s`,
      '5 s a thousand',
      cold.seconds < cold.files / 200,
    ),
    row('again, after a small edit', `${warm.seconds.toFixed(2)} s`, 'under 1 s', warm.seconds < 1),
    row(
      'handlers shown with all that they call',
      `${whole} of ${entryPoints.length}`,
      'nine in ten',
      whole >= 0.9 * entryPoints.length,
    ),
    row(
      'the last handler',
      `in unit ${lastUnit} of ${units}, after ${Math.round(100 * share)}% of the text`,
      'the first quarter',
      lastUnit <= units / 4,
    ),
  ];
}

async function describePlan(context) {
  const index = await context.index();
  const scope = planScope(context.source.files, context.manifest.request);
  const tasks = (await planAuditors({ ...context, scope, ledger: [] })).filter(({ role }) => role === 'auditor');
  const briefs = [];
  for (const task of tasks) briefs.push(await auditor.brief(task, context, 100_000));
  const isShown = (span, { shown }) => subtract(span, shown).length === 0;
  const isWhole = ({ handler }) => {
    const spans = [handler, ...index.usedBy(handler).filter(({ kind }) => kind === 'function')];
    return briefs.some((brief) => spans.every((span) => isShown(span, brief)));
  };
  const lastUnit = 1 + tasks.findLastIndex(({ spans }) => spans.some((span) => index.entryPointsIn(span).length > 0));
  const sizeOf = (some) => sum(some, ({ text }) => text.length);
  const { entryPoints } = index;
  const share = sizeOf(briefs.slice(0, lastUnit)) / sizeOf(briefs);
  return { entryPoints, whole: entryPoints.filter(isWhole).length, lastUnit, units: tasks.length, share };
}
