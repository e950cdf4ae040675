import type { Proposal } from '../../contracts/actions.ts';
import type { LeadWork } from '../../contracts/agent.ts';
import { uniqueBy } from '../../contracts/collections.ts';
import { allowedActions } from '../../contracts/manifest.ts';
import { receiptsOf } from '../../effects/effect.ts';
import { outwardEffect } from '../../effects/index.ts';
import { isDone, lastDecision, leadsOf, resultsOf } from '../../record/ledger.ts';
import { shortHash } from '../../store/artifacts.ts';
import type { Planning } from './assign.ts';

/**
 * What the lead has asked for. With no lead, or where the run goes on until merged, code asks for the push and the pull
 * request that the launch allows. One that builds on another waits for it.
 */
export function proposeRequests({ manifest, ledger, actions, epoch }: Planning): Proposal[] {
  const { playbook, untilMerged } = manifest.request;
  const allow = allowedActions(manifest);
  const proposalsOf = (requests: LeadWork['requests']) =>
    requests.flatMap(({ kind, args }): Proposal[] => {
      const buildsOn = outwardEffect(kind)?.buildsOn;
      if (!allow.includes(kind)) return [];
      if (!buildsOn) return [{ kind, args, subject: shortHash(args) }];
      // There is one push and one pull request to a branch, however they are worded.
      return receiptsOf(actions, buildsOn).map((foundation) => ({
        kind,
        args: { ...args, branch: foundation.branch },
        subject: shortHash(foundation),
      }));
    });
  const args = { title: playbook.name, body: playbook.goal };
  const byCode = proposalsOf(allow.filter((kind) => outwardEffect(kind)?.buildsOn).map((kind) => ({ kind, args })));
  if (!manifest.models) return byCode;
  const rounds = resultsOf(leadsOf(ledger).filter((entry) => isDone(entry) && entry.batch.epoch === epoch));
  const isNew = ({ kind, subject }: Proposal) =>
    !actions.some((action) => action.kind === kind && action.subject === subject);
  const latest = proposalsOf(lastDecision(ledger)?.requests ?? []);
  const earlier = proposalsOf(rounds.flatMap(({ requests }) => requests)).filter(isNew);
  return uniqueBy([...latest, ...earlier, ...(untilMerged ? byCode : [])], ({ kind, subject }) => `${kind} ${subject}`);
}
