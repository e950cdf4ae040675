import { counted } from '../../contracts/collections.ts';
import { UsageError } from '../../contracts/errors.ts';
import type { Finding } from '../../contracts/findings.ts';
import type { RunRequest } from '../../contracts/manifest.ts';
import { requireSameFolder } from '../../findings/baseline.ts';
import { codeOf, timesAmong } from '../../findings/cited-code.ts';
import type { LaunchOptions } from '../../launch/options.ts';
import { loadPlaybookAs } from '../../launch/playbooks.ts';
import { existingPath, requestOf } from '../../launch/request.ts';
import { openReport } from '../../record/open.ts';
import { GitError, git } from '../../workspace/git/git.ts';
import { Mode } from '../../workspace/git/objects.ts';
import { locateTarget } from '../../workspace/git/target.ts';
import { classify } from '../../workspace/snapshot/classify.ts';
import { viewOf } from '../../workspace/source.ts';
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
  branch?: string;
  split?: RunRequest['split'];
  reviewPlan?: boolean;
  reviewPilot?: boolean;
  sandbox?: boolean;
}

const GOAL = 'Mend the findings that you are shown, each with the smallest change that removes the flaw.';
const MAX_IDS_NAMED = 10;

/** A migration whose units are the files of an audit's confirmed findings. `from` is a run, a bundle or a report. */
export async function requestFromAudit(
  context: LaunchContext,
  from: string,
  options: MigrationOptions,
): Promise<RunRequest> {
  const report = await openReport(context, from);
  const confirmed = report.findings.filter(({ status }) => status === 'confirmed');
  if (confirmed.length === 0) {
    throw new UsageError(`Run ${report.run} has no confirmed finding to fix. See \`muster report ${report.run}\`.`);
  }
  const { playbook, test, path = report.target.path } = options;
  if (playbook === undefined && test === undefined) {
    throw new UsageError('--from needs --test, the command that shows that a fixed file still works.');
  }
  const request = await migrationRequest(context, {
    ...options,
    path,
    goal: options.goal ?? (playbook ? undefined : GOAL),
  });
  const { folder, origin } = await locateTarget(request.path);
  if (origin.commit) requireSameFolder(report, origin.prefix);

  const findings: Finding[] = [];
  for (const finding of confirmed) if (await standsAtHead(folder, finding)) findings.push(finding);
  const gone = confirmed.filter((finding) => !findings.includes(finding)).map(({ id }) => id);
  const absent = `the cited code of ${counted(gone.length, 'finding')} is not there: ${gone.slice(0, MAX_IDS_NAMED).join(', ')}`;
  if (findings.length === 0)
    throw new UsageError(`A migration starts from HEAD, and ${absent}. Commit it, or audit again.`);
  if (gone.length > 0) context.notify(`Left out, since a migration starts from HEAD and ${absent}.`);
  const name = playbook === undefined ? `mend-${report.playbook}` : request.playbook.name;
  return {
    ...request,
    playbook: { ...request.playbook, name, planned: undefined },
    mends: { run: report.run, findings },
  };
}

async function standsAtHead(cwd: string, { evidence: [anchor] }: Finding): Promise<boolean> {
  if (!anchor) return false;
  try {
    // Any key will do, since code is compared without the keyed part of a placeholder.
    const bytes = await git(['cat-file', 'blob', `HEAD:./${anchor.path}`], { cwd });
    const file = { path: anchor.path, ...classify(anchor.path, Mode.file, bytes, true) };
    const views = [viewOf(bytes, 'any', file), viewOf(bytes, 'any', { path: anchor.path }, 1)];
    return views.some((view) => timesAmong(view?.lines ?? [], codeOf(anchor)) > 0);
  } catch (error) {
    if (error instanceof GitError) return false;
    throw error;
  }
}

export async function migrationRequest(context: LaunchContext, options: MigrationOptions): Promise<RunRequest> {
  const { branch, split, reviewPlan, reviewPilot, sandbox } = options;
  // A unit stands or falls as one, so it is as small as can be.
  const common = await requestOf(options, await choosePlaybook(context, options), 1);
  return { ...common, branch, split, reviewPlan, reviewPilot, sandbox: sandbox === false ? false : undefined };
}

async function choosePlaybook(context: LaunchContext, options: MigrationOptions): Promise<MigrationPlaybook> {
  const { playbook: name, goal, test, setup } = options;
  const toolchains = async () => {
    const { folder } = await locateTarget(await existingPath(options.path ?? '.', 'Name a repository or a folder.'));
    return toolchainsOf(filesAtTop(folder));
  };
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
