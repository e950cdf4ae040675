import type { McpServer } from '@modelcontextprotocol/sdk/server/mcp.js';
import { z } from 'zod';
import type { Session } from '../client/session.ts';
import { depths } from '../contracts/choices.ts';
import { counted } from '../contracts/collections.ts';
import type { McpSettings } from '../contracts/config.ts';
import { UsageError } from '../contracts/errors.ts';
import type { Manifest } from '../contracts/manifest.ts';
import { kinds } from '../kinds/index.ts';
import { kindNamed } from '../kinds/kind.ts';
import { estimate } from '../launch/estimate.ts';
import { type Launch, prepareLaunch } from '../launch/launch.ts';
import { type LaunchOptions, limitOptions } from '../launch/options.ts';
import { listPlaybooks } from '../launch/playbooks.ts';
import type { AllowedFolder } from './allowed-folder.ts';
import { answer, READS } from './answer.ts';

export type Ceilings = Pick<LaunchOptions, 'budgetUsd' | 'budgetTokens' | 'concurrency'>;
type Settings = McpSettings & Ceilings;

const Globs = z.array(z.string().max(1000)).max(100).optional();

/** It holds no command, no playbook's text or path, no model and no outward action. */
const LaunchArguments = z.strictObject({
  playbook: z.string().optional().describe('A name from list_playbooks. Default: security, unless there is a goal.'),
  goal: z.string().optional().describe('For an audit: what to look for, in a sentence.'),
  depth: z.enum(depths).optional().describe('For an audit: deep finds more, at several times the cost.'),
  path: z.string().default('.').describe("A folder within the server's own. With from, the audit's is used."),
  since: z.string().optional().describe('For an audit: only files changed since HEAD parted from this git ref.'),
  baseline: z
    .string()
    .optional()
    .describe('For an audit: an earlier run, against which findings are new, persisting or fixed.'),
  alerts: z
    .array(z.string())
    .min(1)
    .max(20)
    .optional()
    .describe("For an audit: other scanners' SARIF files in the folder, to judge in place of searching."),
  from: z
    .string()
    .optional()
    .describe(
      'For a migration: an audit whose confirmed findings it is to fix, each with a test. The playbook gives the commands.',
    ),
  findings: z.array(z.string()).max(1000).optional().describe('With from: only these.'),
  include: Globs.describe('Only the files that match these globs.'),
  exclude: Globs,
  budgetUsd: limitOptions.budgetUsd.describe('Lowers the configured ceiling; it cannot raise it.'),
  budgetTokens: limitOptions.budgetTokens.describe('Likewise.'),
});
type LaunchArguments = z.infer<typeof LaunchArguments>;

export function addLaunchTools(server: McpServer, folder: AllowedFolder, settings: Settings): void {
  let launches = 0;

  server.registerTool(
    'list_playbooks',
    { description: 'The audits and migrations that can be launched, and the budget of each run.', annotations: READS },
    async () => {
      const playbooks = (await listPlaybooks(folder.session, settings.playbooks)).map(({ source: _, ...line }) => line);
      const { budgetUsd, budgetTokens, maxRuns } = settings;
      return answer({ playbooks, budgetUsd, budgetTokens, runsLeft: maxRuns - launches });
    },
  );

  server.registerTool(
    'estimate_run',
    { description: 'What a run would take. It calls no model.', inputSchema: LaunchArguments, annotations: READS },
    async (asked) => {
      const { units, excluded, ...figures } = await estimate(
        folder.session,
        (await draft(folder, settings, asked)).manifest,
      );
      return answer({ ...figures, units: units.length, excluded: excluded.length });
    },
  );

  server.registerTool(
    'launch_run',
    {
      description: 'Launches an audit or a migration in the background. It spends money, and changes no file.',
      inputSchema: LaunchArguments,
      annotations: { readOnlyHint: false, destructiveHint: false },
    },
    async (asked) => {
      const launch = await draft(folder, settings, asked);
      const { manifest } = launch;
      requireCeiling(manifest, settings);
      // Checked and counted in one step, since calls may come side by side.
      if (launches >= settings.maxRuns) {
        throw new UsageError(`This server may launch ${counted(settings.maxRuns, 'run')}, and has. Ask your user.`);
      }
      launches++;
      const { launchInBackground } = await import('../client/control/background.ts');
      await launchInBackground(folder.session, launch);
      return answer({ run: manifest.run, mode: manifest.models ? 'model' : 'rules', budget: manifest.limits.budget });
    },
  );
}

async function draft(folder: AllowedFolder, settings: Settings, asked: LaunchArguments): Promise<Launch> {
  const { session } = folder;
  const { playbook: name, path, baseline, alerts, from, findings, ...rest } = asked;
  const playbook = name === undefined ? undefined : await findPlaybook(session, settings, name);
  const kind = kindNamed(session, playbook?.kind ?? kinds.audit.name);
  // A goal would let the agent steer code that is then run.
  if (kind.commandSettings && (asked.goal ?? asked.since) !== undefined)
    throw new UsageError(`A ${kind.name} runs as its playbook says. Leave goal and since out.`);
  const [earlier, audit] = await Promise.all(
    [baseline, from].map((run) => (run === undefined ? undefined : folder.open(run))),
  );
  if (audit) requireOwnWords(audit.manifest);
  const options = {
    ...rest,
    playbook: playbook?.source,
    path: audit?.manifest.request.path ?? (await folder.locate(path)),
    ...(earlier && { baseline: earlier.manifest.run }),
    ...(alerts && { alerts: await Promise.all(alerts.map((file) => folder.locate(file))) }),
    ...(audit && { from: audit.manifest.run }),
    ...(findings && { finding: findings }),
    budgetUsd: lower(settings.budgetUsd, asked.budgetUsd),
    budgetTokens: lower(settings.budgetTokens, asked.budgetTokens),
    concurrency: settings.concurrency,
  };
  return prepareLaunch(session, kind.launch, options);
}

/** Findings steer code that is then run, so they must not come from words that an agent could have chosen. */
function requireOwnWords({ run, request: { playbook, alerts } }: Manifest): void {
  if (playbook.goal === undefined && !alerts) return;
  throw new UsageError(
    `The findings of ${run} come from a goal or from alerts, so only a person can have them fixed: \`muster migrate --from ${run}\`.`,
  );
}

async function findPlaybook(session: Session, { playbooks: files }: Settings, wanted: string) {
  const playbooks = await listPlaybooks(session, files);
  const found = playbooks.findLast(({ name }) => name === wanted);
  if (found) return found;
  throw new UsageError(`There is no playbook "${wanted}". Use one of ${playbooks.map(({ name }) => name).join(', ')}.`);
}

/** A budget that the agent chose for itself does not count. */
function requireCeiling({ models }: Manifest, { budgetUsd, budgetTokens }: Settings): void {
  if (!models || budgetUsd !== undefined || budgetTokens !== undefined) return;
  throw new UsageError(
    'No budget is configured, so nothing can be launched. Ask your user to give `muster mcp` --budget-usd or ' +
      '--budget-tokens, or to set mcp.budgetUsd in config.yaml.',
  );
}

function lower(ceiling: number | undefined, wished: number | undefined): number | undefined {
  return ceiling === undefined ? wished : Math.min(ceiling, wished ?? ceiling);
}
