import { access, constants } from 'node:fs/promises';
import { dirname, resolve } from 'node:path';
import type { Session } from '../client/session.ts';
import { UsageError } from '../contracts/errors.ts';
import type { Estimate } from '../contracts/estimate.ts';
import type { Manifest } from '../contracts/manifest.ts';
import { mainModelsOf } from '../contracts/manifest.ts';
import { type KindLaunch, kindOf, type Wording } from '../kinds/kind.ts';
import { prepareLaunch } from '../launch/launch.ts';
import { HOW_TO_ADD_A_MODEL } from '../launch/models.ts';
import type { LaunchOptions } from '../launch/options.ts';
import { describeFigures } from '../reports/estimate.ts';
import { renderEstimate } from '../terminal/estimate.ts';
import { Exit } from './exit.ts';
import type { LaunchFlags } from './options.ts';
import { ask, isInteractive, present, say, withWaitNotice } from './output.ts';

/** An estimate that reaches either is put to the person at the terminal first, unless a budget already bounds it. */
const COSTLY = { usd: 10, tokens: 10_000_000 };

/** What every launching command does with its flags. */
export async function launchAndFollow<Options extends LaunchOptions>(
  session: Session,
  launcher: Pick<KindLaunch<Options>, 'options' | 'request'>,
  flags: Options & LaunchFlags,
): Promise<number> {
  const { json: _json, detach: _detach, yes: _yes, sarif, dryRun, historyEvents, ...options } = flags;
  if (!dryRun) await checkSarifPath(flags);
  const launch = await prepareLaunch(session, launcher, options as Options, {
    dryRun,
    historyEvents,
    gates: [flags.failOn && '--fail-on', sarif && '--sarif'].flatMap((gate) => gate || []),
    whileFreezing(work) {
      if (!dryRun) void session.temporal(); // The server starts while the snapshot is taken.
      return withWaitNotice('Taking a snapshot of the files', work);
    },
  });
  const { wording } = kindOf(session, launch.manifest);
  if (dryRun) {
    const estimated = await estimateOf(session, launch.manifest);
    return present(estimated, flags, (_, style) => renderEstimate(estimated, wording, style));
  }
  if (launch.isNew && !(await isWanted(session, launch.manifest, flags))) return Exit.incomplete;
  const [{ recordLaunch, start }, { followToEnd }] = await Promise.all([
    import('../client/control/control.ts'),
    import('./following.ts'),
  ]);
  const manifest = await recordLaunch(session, launch);
  if (launch.isNew) say(describeLaunch(manifest, wording));
  return followToEnd(session, manifest, await withWaitNotice('Starting the run', start(session, manifest)), flags);
}

async function estimateOf(session: Session, manifest: Manifest): Promise<Estimate> {
  const { estimate } = await import('../launch/estimate.ts');
  return withWaitNotice('Estimating', estimate(session, manifest));
}

async function isWanted(session: Session, manifest: Manifest, { yes }: LaunchFlags): Promise<boolean> {
  const { tokens, usd } = manifest.limits.budget;
  const { estimate, estimateWhole } = kindOf(session, manifest).launch;
  if (yes || !isInteractive() || !manifest.models || tokens || usd || !(estimate || estimateWhole)) return true;
  const estimated = await estimateOf(session, manifest);
  const { most } = estimated;
  if (most.usd === null ? most.tokens < COSTLY.tokens : most.usd < COSTLY.usd) return true;
  const answer = await ask(
    `This run has no budget, and is likely to take ${describeFigures(estimated)}. Launch it? [y/N] `,
  );
  if (/^y(es)?$/i.test(answer ?? '')) return true;
  say('Nothing was launched. --include narrows a run, and --budget-usd or --budget-tokens caps it.');
  return false;
}

function describeLaunch(manifest: Manifest, { modelBenefit }: Wording): string {
  const { run, request } = manifest;
  const names = mainModelsOf(manifest);
  if (names.length > 0) return `Run ${run}, with the model${names.length > 1 ? 's' : ''} ${names.join(' and ')}.`;
  if (!modelBenefit) return `Run ${run}, with no model.`;
  const hint = request.model === false ? '' : ` ${HOW_TO_ADD_A_MODEL}, to have a model ${modelBenefit}.`;
  return `Run ${run}, with rules alone.${hint}`;
}

/** Checked now, rather than after a night's work. */
async function checkSarifPath({ sarif, detach }: LaunchFlags): Promise<void> {
  if (sarif === undefined) return;
  if (detach)
    throw new UsageError('--sarif cannot wait for a detached run. Use `muster report RUN --format sarif` afterwards.');
  const folder = dirname(resolve(sarif));
  await access(folder, constants.W_OK).catch(() => {
    throw new UsageError(`--sarif cannot write in ${folder}. Create that folder, or name another file.`);
  });
}
