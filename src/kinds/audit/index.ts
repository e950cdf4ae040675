import { counted } from '../../contracts/collections.ts';
import { targetsOf } from '../../eval/label-matching.ts';
import { score } from '../../eval/score.ts';
import { unite } from '../../findings/spans.ts';
import { researchersOf, resultsOf } from '../../record/ledger.ts';
import { describeFindings } from '../../reports/wording.ts';
import type { Kind } from '../kind.ts';
import { auditActivities } from './activities.ts';
import { assessAudit } from './assess.ts';
import { type AuditOptions, auditLaunch } from './launch.ts';
import { auditPlaybooks } from './playbook.ts';
import { auditor } from './roles/auditor.ts';
import { auditLead } from './roles/lead.ts';
import { rechecker } from './roles/rechecker.ts';
import { researcher } from './roles/researcher.ts';
import { surveyor } from './roles/surveyor.ts';
import { verifier } from './roles/verifier.ts';
import { readScan } from './scan.ts';
import { auditorsOf } from './types.ts';

export const audit: Kind<AuditOptions> = {
  name: 'audit',
  launch: auditLaunch,
  playbook: auditPlaybooks,
  roles: { surveyor, auditor, researcher, verifier, rechecker, lead: auditLead },
  followsMovedLines: true,
  activities: auditActivities,
  assess: assessAudit,

  async score({ record, report, source, falseQuotes }, labels) {
    const readers = resultsOf([...auditorsOf(record.ledger), ...researchersOf(record.ledger)]);
    const shown = unite(readers.flatMap(({ scopeCovered }) => scopeCovered));
    const { candidates = [] } = (await readScan(record)) ?? {};
    return {
      scores: [score({ report, candidates, shown, falseQuotes }, targetsOf(labels, record.manifest, source.files))],
    };
  },

  wording: {
    findings: 'always',
    modelBenefit: 'read the code',
    outcome: describeFindings,
    doneWhen: () => [
      'Every file in scope has been reviewed, every finding has a verdict, and the lead has weighed them.',
    ],
    nextCommands({ run, findings }) {
      const confirmed = findings.filter(({ status }) => status === 'confirmed').length;
      const purpose = `fix the ${counted(confirmed, 'confirmed finding')}`;
      return confirmed > 0 ? [{ command: `migrate --from ${run} --test COMMAND`, purpose }] : [];
    },
  },
};
