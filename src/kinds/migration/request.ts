import { someOf } from '../../contracts/collections.ts';
import { UsageError } from '../../contracts/errors.ts';
import type { Finding } from '../../contracts/findings.ts';
import type { RunRequest } from '../../contracts/manifest.ts';
import type { Report } from '../../contracts/report.ts';
import { ofCampaign, requireSameFolder } from '../../findings/baseline.ts';
import { pick } from '../../findings/identity.ts';
import { HOW_TO_ADD_A_MODEL } from '../../launch/models.ts';
import type { LaunchOptions } from '../../launch/options.ts';
import { loadPlaybookAs } from '../../launch/playbooks.ts';
import { existingPath, requestOf } from '../../launch/request.ts';
import { dismissalStates, dismissalsFileOf, usualDismissalsFile } from '../../record/dismissed.ts';
import { type FoundRun, findRunOrJson, reportIn } from '../../record/open.ts';
import { printable } from '../../reports/text.ts';
import { listManifests } from '../../store/runs.ts';
import { locateTarget } from '../../workspace/git/target.ts';
import { scopeMatcher } from '../../workspace/globs.ts';
import type { LaunchContext } from '../kind.ts';
import { type MigrationPlaybook, migrationForGoal, migrationPlaybooks } from './playbook.ts';
import { areRivals, filesAtTop, suggestions, toolchainsOf } from './toolchains.ts';

export interface MigrationOptions extends LaunchOptions {
  playbook?: string;
  goal?: string;
  test?: string;
  setup?: string;
  /** An audit whose confirmed findings are to be fixed: a run, a bundle or a report. */
  from?: string;
  /** Only these of them, by their ids. */
  finding?: string[];
  branch?: string;
  split?: RunRequest['split'];
  reviewPlan?: boolean;
  reviewPilot?: boolean;
  /** Ask to push the branch and open a pull request, and follow that until it is merged or closed. */
  untilMerged?: boolean;
  sandbox?: boolean;
}

const GOAL = 'Mend the findings that you are shown, each with the smallest change that removes the flaw.';
const MAX_FINDINGS = 1000;

/** A migration whose units are an audit's findings. `from` is a run, a bundle or a report. */
export async function requestFromAudit(
  context: LaunchContext,
  from: string,
  options: MigrationOptions,
): Promise<RunRequest> {
  const found = await findRunOrJson(context, from === 'last' ? await lastWithFindings(context) : from);
  const report = await reportIn(context, found, from);
  if (report.runs) throw ofCampaign(report.run, report.runs);
  const wanted = chooseFindings(report, options);
  const chosen = 'manifest' in found && !options.finding?.length ? await undismissed(context, found, wanted) : wanted;
  const { playbook, test, path = report.target.path } = options;
  if (playbook === undefined && test === undefined) {
    throw new UsageError(
      `--from needs --test, the command that runs the project's tests.${suggestions(await toolchainsAt(path), ['setup', 'test'])}`,
    );
  }
  const request = await migrationRequest(context, {
    ...options,
    path,
    goal: options.goal ?? (playbook ? undefined : GOAL),
  });
  if (options.path === undefined)
    context.notify(printable(`Fixing the findings of ${report.run}, in ${request.path}.`));
  const { origin } = await locateTarget(request.path);
  if (origin.commit) requireSameFolder(report, origin.prefix);
  const name = playbook === undefined ? `mend-${report.playbook}` : request.playbook.name;
  return {
    ...request,
    playbook: { ...request.playbook, name, planned: undefined },
    mends: { run: report.run, findings: chosen, hasOutcomes: true },
  };
}

/** A migration has no findings, so an earlier try at these fixes is passed over. */
async function lastWithFindings({ store }: LaunchContext): Promise<string> {
  const manifests = await listManifests(store);
  return manifests.find(({ parent, request }) => !parent && request.playbook.kind !== 'migration')?.run ?? 'last';
}

/** The confirmed ones in the files that the flags take in, or those that are named, whatever their status. */
function chooseFindings(
  { run, findings, mode }: Report,
  { finding: ids = [], include = [], exclude = [] }: MigrationOptions,
): Finding[] {
  const named = new Set(ids.map((id) => pick(findings, id, 'finding', run)));
  const isWanted = scopeMatcher({ files: include.length > 0 ? include : undefined, exclude });
  const chosen = findings.filter((finding) =>
    named.size > 0 ? named.has(finding) : finding.status === 'confirmed' && isWanted(finding.evidence[0]?.path ?? ''),
  );
  if (chosen.length > MAX_FINDINGS)
    throw new UsageError(
      `Run ${run} has over 1,000 findings to fix, which is the limit. Choose some with --include or --finding.`,
    );
  if (chosen.length > 0) return chosen;
  const where = include.length + exclude.length > 0 ? ' in these files' : '';
  const remedy =
    mode === 'rules'
      ? `No model has judged its candidates. ${HOW_TO_ADD_A_MODEL}, and audit again; or name one with --finding`
      : `See \`muster report ${run}\``;
  throw new UsageError(`Run ${run} has no confirmed finding to fix${where}. ${remedy}.`);
}

/** A person may have dismissed some since the audit, in the console or with a command. */
async function undismissed(
  context: LaunchContext,
  { store, manifest: audit }: FoundRun,
  findings: Finding[],
): Promise<Finding[]> {
  let left = findings;
  for (const file of [dismissalsFileOf(context, audit), usualDismissalsFile(audit)]) {
    const states = await dismissalStates({ home: context.home, store }, audit, left, file);
    const dismissed = [...states].flatMap(([id, { lapsed }]) => (lapsed ? [] : id));
    if (dismissed.length > 0) context.notify(printable(`Passed over, as dismissed in ${file}: ${someOf(dismissed)}.`));
    left = left.filter(({ id }) => !dismissed.includes(id));
  }
  if (left.length > 0) return left;
  throw new UsageError(
    `Run ${audit.run} has no finding left to fix. Name a dismissed one with --finding to fix it anyway.`,
  );
}

export async function toolchainsAt(path = '.') {
  const { folder } = await locateTarget(await existingPath(path, 'Name a repository or a folder.'));
  return toolchainsOf(filesAtTop(folder));
}

export async function migrationRequest(context: LaunchContext, options: MigrationOptions): Promise<RunRequest> {
  const { branch, split, reviewPlan, reviewPilot, sandbox } = options;
  if (options.finding && options.from === undefined)
    throw new UsageError('--finding needs --from, the audit that has it.');
  // A unit stands or falls as one, so it is as small as can be.
  const common = await requestOf(options, await choosePlaybook(context, options), 1);
  const allow = [...new Set([...(common.allow ?? []), 'push_branch', 'open_pull_request'])];
  const following = options.untilMerged ? { untilMerged: true as const, allow } : {};
  return {
    ...common,
    ...following,
    branch,
    split,
    reviewPlan,
    reviewPilot,
    sandbox: sandbox === false ? false : undefined,
  };
}

async function choosePlaybook(context: LaunchContext, options: MigrationOptions): Promise<MigrationPlaybook> {
  const { playbook: name, goal, test, setup } = options;
  const toolchains = () => toolchainsAt(options.path);
  if (name === undefined) {
    if (goal !== undefined && test !== undefined) return { ...migrationForGoal(goal, test, setup), planned: true };
    throw new UsageError(
      'A migration needs --playbook, or both --goal and --test, the command that shows a unit to be right. ' +
        '`muster init migration` writes a playbook to start from, and `muster migrate --help` names the built-in ones.' +
        suggestions(await toolchains(), ['setup', 'test']),
    );
  }
  const playbook = await loadPlaybookAs(context, name, migrationPlaybooks);
  const { packageManager } = playbook;
  const other =
    packageManager &&
    (await toolchains()).find(({ manager }) => manager !== packageManager && areRivals(manager, packageManager));
  if (other) {
    const clash = `${playbook.name} is written for ${packageManager}, but ${other.file} shows that this project uses ${other.manager}.`;
    if (!setup)
      throw new UsageError(
        `${clash} Give your own --setup to go on, or copy the playbook and change its commands.${suggestions([other], ['setup'])}`,
      );
    context.notify(
      `${clash} Its other commands are still ${packageManager}'s, so check your lock file before you approve.`,
    );
  }
  const flags = migrationForGoal(goal ?? playbook.goal, test ?? playbook.test, setup);
  return { ...playbook, goal: flags.goal, test: flags.test, ...(flags.setup && { setup: flags.setup }) };
}
