import { counted } from '../../contracts/collections.ts';
import type { Manifest } from '../../contracts/manifest.ts';
import type { Report } from '../../contracts/report.ts';
import { createBranch } from '../../effects/create-branch.ts';
import { pushUpdate } from '../../effects/push-update.ts';
import { describeFixes, describePullRequests } from '../../reports/outcomes.ts';
import { printable } from '../../reports/text.ts';
import type { Kind } from '../kind.ts';
import { migrationActivities } from './activities.ts';
import { assessMigration } from './assess.ts';
import { continueAfterPilot } from './effects/continue-after-pilot.ts';
import { followPlan } from './effects/follow-plan.ts';
import { runSetup } from './effects/run-setup.ts';
import { fixer } from './fixes/fixer.ts';
import { fixVerifier } from './fixes/verifier.ts';
import { migrationLaunch } from './launch.ts';
import { teach } from './learn/teach.ts';
import { limitsOf, migrationOf, migrationPlaybooks, timeoutMsOf } from './playbook.ts';
import type { MigrationOptions } from './request.ts';
import { migrationLead } from './roles/lead.ts';
import { migrator } from './roles/migrator.ts';
import { planner } from './roles/planner.ts';
import { Stack } from './stack.ts';
import { workingsOf } from './workings.ts';

export const migration: Kind<MigrationOptions> = {
  name: 'migration',
  launch: migrationLaunch,
  playbook: migrationPlaybooks,
  roles: { planner, migrator, fixer, 'fix-verifier': fixVerifier, lead: migrationLead },
  activities: migrationActivities,
  effects: [createBranch, pushUpdate, runSetup, followPlan, continueAfterPilot],
  commandSettings(manifest) {
    const playbook = migrationOf(manifest);
    return {
      setup: playbook.setup,
      env: playbook.env,
      timeoutMs: timeoutMsOf(playbook, 'setup'),
      limits: limitsOf(playbook),
    };
  },
  teach,
  workings: workingsOf,
  assess: async (record) => assessMigration(record, await Stack.of(record)),
  wording: { findings: 'if any', modelBenefit: 'do what rules cannot', outcome, doneWhen },
};

function outcome({ coverage, tests, actions, fixes, pullRequests = [] }: Report): string {
  const migrated = coverage.files.filter(({ status }) => status === 'migrated').length;
  const test = tests
    ? `, and the final test ${tests.knownFailures ? 'fails only as before' : tests.status.replace('_', ' ')}`
    : '';
  const branches = actions.filter(({ kind, status }) => kind === 'create_branch' && status === 'done');
  const made = branches.map((branch) => branch.outcome).join(' ');
  const done = fixes ? describeFixes(fixes).slice(0, -1) : `${counted(migrated, 'file')} migrated`;
  const followed = pullRequests.some(({ updates }) => updates !== undefined)
    ? ` ${describePullRequests(pullRequests)}`
    : '';
  return `${done}${test}. ${printable(made || 'Your repository is unchanged.')}${followed}`;
}

function doneWhen(manifest: Manifest): string[] {
  const { test, finalTest, done } = migrationOf(manifest);
  return [
    `\`${test}\` passes for each unit${finalTest ? `, and \`${finalTest}\` for the whole` : ''}.`,
    ...done.absent.map((pattern) => `No migrated file matches /${pattern}/.`),
    ...done.present.map((pattern) => `Every migrated file matches /${pattern}/.`),
    'A person has approved the branch.',
    ...(manifest.request.untilMerged ? ['Each pull request has been merged or closed.'] : []),
  ];
}
