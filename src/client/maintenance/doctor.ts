import { randomUUID } from 'node:crypto';
import type { Checkup, Diagnosis } from '../../contracts/checkup.ts';
import { counted, groupBy, someOf } from '../../contracts/collections.ts';
import { messageOf } from '../../contracts/errors.ts';
import { capabilities, type PinnedModel, type Routing } from '../../contracts/model.ts';
import { version } from '../../contracts/package.ts';
import { HOW_TO_ADD_A_MODEL } from '../../launch/models.ts';
import { createModels } from '../../models/client.ts';
import { probeModel } from '../../models/probe.ts';
import { pinModel, routeModels } from '../../models/routing.ts';
import { probeSearchModel } from '../../models/search/probe.ts';
import { unitLimits } from '../../plan/units.ts';
import { formatCompact } from '../../reports/text.ts';
import { isValidAt, loadApprovers, peopleOf } from '../../signatures/approvers.ts';
import { signerOf } from '../../signatures/ssh-keygen.ts';
import { findSandbox, probeToolchains } from '../../workspace/commands/sandbox/probe.ts';
import { requireGit } from '../../workspace/git/git.ts';
import type { Session } from '../session.ts';

type Check = Checkup['checks'][number];

/** Tries all that a run needs. One check's failure does not keep the others from running. */
export async function checkUp(session: Session, { model }: { model?: string } = {}): Promise<Checkup> {
  const checks = await Promise.all([
    run('Temporal', () => checkTemporal(session)),
    run('git', checkGit),
    run('store', () => checkStore(session)),
    run('sandbox', checkSandbox),
    ...(session.config.approvers ? [run('approvers', () => checkApprovers(session))] : []),
    checkModels(session, model).catch((error) => failure('model', error)),
  ]);
  return { format: 1, version, checks: checks.flat(), settings: session.config.settings };
}

function run(name: string, check: () => Promise<Diagnosis>): Promise<Check> {
  return check().then(
    (diagnosis) => ({ name, ...diagnosis }),
    (error) => failure(name, error),
  );
}

function failure(name: string, error: unknown): Check {
  return { name, status: 'failed', detail: messageOf(error) };
}

async function checkTemporal(session: Session): Promise<Diagnosis> {
  const { client, embedded, namespace, connectionOptions } = await session.temporal();
  const { serverVersion } = await client.workflowService.getSystemInfo({});
  const server = `${embedded ? 'Embedded server' : 'Server'} ${serverVersion}`.trim();
  const source = embedded ? '' : ', from the TEMPORAL_* variables';
  return { status: 'ok', detail: `${server} at ${connectionOptions.address}, namespace ${namespace}${source}.` };
}

async function checkGit(): Promise<Diagnosis> {
  return { status: 'ok', detail: `Version ${await requireGit()}.` };
}

/** Journals rest on a second writer of a key being refused, which not every file system or S3 server does. */
async function checkStore({ store }: Session): Promise<Diagnosis> {
  const key = `doctor-${randomUUID()}`;
  const failed = (fault: string): Diagnosis => ({
    status: 'failed',
    detail: `${store.location} ${fault}. Fix that, or set MUSTER_STORE to another place.`,
  });
  try {
    await store.create(key, 'first');
    const isFenced = !(await store.create(key, 'second')) && (await store.get(key))?.toString() === 'first';
    await store.remove(key);
    return isFenced
      ? { status: 'ok', detail: `${store.location} can be written and read.` }
      : failed('lets a write replace a journal entry');
  } catch (error) {
    return failed(`cannot be used (${messageOf(error)})`);
  }
}

async function checkSandbox(): Promise<Diagnosis> {
  const found = await findSandbox();
  if ('problem' in found) return { status: 'warning', detail: `${found.problem}\nAudits need no sandbox.` };
  const probed = await probeToolchains();
  const working = probed.flatMap(({ program, failure }) => (failure ? [] : program));
  const broken = probed.flatMap(({ program, failure }) => (failure ? `${program} fails in it: ${failure}.` : []));
  const works = `${found.name} can confine a migration's commands${working.length > 0 ? `, and runs ${working.join(', ')}` : ''}.`;
  if (broken.length === 0) return { status: 'ok', detail: works };
  const remedy =
    'It shows only system folders and the toolchains on your PATH. Install what is missing beside its program, or pass --no-sandbox.';
  return { status: 'warning', detail: [works, ...broken, remedy].join('\n') };
}

async function checkApprovers(session: Session): Promise<Diagnosis> {
  const { required, keys } = (await loadApprovers(session.config)) ?? { required: 0, keys: [] };
  await signerOf('', '', session); // Throws if ssh-keygen cannot verify signatures.
  const now = new Date().toISOString();
  const people = peopleOf(keys.filter((key) => isValidAt(now, key)));
  const others = peopleOf(keys).filter((person) => !people.includes(person));
  const detail = [
    `An approval needs ${required} of ${counted(people.length, 'person', 'people')}: ${someOf(people) || 'none'}.`,
    ...(others.length > 0 ? [`No key is valid now for ${someOf(others)}.`] : []),
  ];
  return { status: people.length < required ? 'warning' : 'ok', detail: detail.join('\n') };
}

async function checkModels({ config }: Session, flag: string | undefined): Promise<Check[]> {
  const routing = await routeModels(config, { flag });
  if (!routing) {
    return [{ name: 'model', status: 'warning', detail: `None, so only rules can run. ${HOW_TO_ADD_A_MODEL}.` }];
  }
  const models = createModels(config);
  const checks: Check[] = [];
  // One at a time, since a local server may hold only one model in memory.
  for (const { model, uses } of usesOf(routing)) {
    const { status, detail } = await run('model', () => probeModel(models, model, unitLimits(1, model).tokens));
    checks.push({ name: 'model', status, detail: `${describe(model, uses)}\n${detail}` });
  }
  for (const use of ['embed', 'rerank'] as const) {
    const [name] = config.models[use] ?? [];
    if (!name) continue;
    const { status, detail } = await run('model', async () =>
      probeSearchModel(models, await pinModel(config, name), use),
    );
    checks.push({ name: 'model', status, detail: `${name}, for ${use}.\n${detail}` });
  }
  return checks;
}

function usesOf(routing: Routing): { model: PinnedModel; uses: string[] }[] {
  const choices = capabilities.flatMap((capability) =>
    routing[capability].map((model, choice) => ({
      model,
      use: choice === 0 ? capability : `${capability} (fallback)`,
    })),
  );
  const groups = groupBy(choices, ({ model }) => `${model.provider}/${model.name}`);
  return [...groups.values()].flatMap((group) =>
    group[0] ? { model: group[0].model, uses: group.map(({ use }) => use) } : [],
  );
}

function describe({ name, baseUrl, contextTokens, price, flex }: PinnedModel, uses: string[]): string {
  const dollars = (rate: number) => `$${Number(rate.toPrecision(4))}`;
  const cost = price
    ? `${dollars(price.input)} in and ${dollars(price.output)} out a million tokens`
    : 'no known price, so no --budget-usd';
  return `${name} at ${baseUrl}, for ${uses.join(', ')}.\nA window of ${formatCompact(contextTokens)} tokens; ${cost}${flex ? ', halved on the flex tier' : ''}.`;
}
