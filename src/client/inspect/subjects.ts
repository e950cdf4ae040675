// What `explain` says about each kind of subject.

import type { Role } from '../../agents/role.ts';
import type { Review, ReviewedFile } from '../../contracts/actions.ts';
import type { DroppedFinding, Finding } from '../../contracts/findings.ts';
import type { Action, DecisionRecord } from '../../contracts/protocol/actions.ts';
import type { FileCoverage, Report } from '../../contracts/report.ts';
import type { AgentTrace, Explanation } from '../../contracts/trace.ts';
import { idsOf } from '../../findings/identity.ts';
import { describeSpan } from '../../findings/spans.ts';
import { type Entry, leadsOf } from '../../record/ledger.ts';
import { checkLabel, verdictLabel, whyDropped } from '../../reports/wording.ts';

export interface Subject extends Omit<Explanation, 'run' | 'agents'> {
  /** What an agent had to do with it, if anything. */
  partOf(entry: Entry, role: Role): string | undefined;
}

type Fact = [label: string, value: string];

export function aboutFinding(finding: Finding | DroppedFinding, report: Report): Subject {
  const { id, title, severity, sources } = finding;
  const { label, reason } = verdictLabel(finding);
  const rank = report.priorities.indexOf(id) + 1;
  const reachedLead = !('by' in finding) || finding.by === 'lead';
  const facts: Fact[] = [
    ['Check', `${checkLabel(report, finding)}, ${severity}`],
    ['Reported by', sources.join(', ')],
    ...(finding.mergedIds ? [['Merged with', finding.mergedIds.join(', ')] satisfies Fact] : []),
    ['Verdict', `${label}: ${reason}`],
    [
      'Outcome',
      'by' in finding ? whyDropped(finding) : `In the report${rank ? `, as the lead's priority ${rank}` : ''}.`,
    ],
  ];
  function partOf({ task, result }: Entry, role: Role): string | undefined {
    const remark =
      result &&
      idsOf(finding)
        .map((each) => role.remarkOn?.(each, result))
        .find(Boolean);
    if (sources.includes(task.agent)) return 'reported it';
    if (remark) return remark;
    if (task.role === 'lead') return reachedLead ? 'weighed the results' : undefined;
    return role.outline(task).findings?.some((other) => other.id === id)
      ? 'was given it, and said nothing of it'
      : undefined;
  }
  return { id, subject: 'finding', title, facts, finding, partOf };
}

export function aboutFile({ path, status, reason }: FileCoverage, { findings, dropped }: Report): Subject {
  const citing = (label: string, all: Finding[]) =>
    all
      .filter(({ evidence }) => evidence.some((cited) => cited.path === path))
      .map(({ id, title }): Fact => [label, `${id} ${title}`]);
  function partOf({ task, result }: Entry, role: Role): string | undefined {
    const changes = result && role.changesIn?.(result);
    if (changes?.paths.includes(path)) {
      return changes.byModel.length > 0 ? 'changed it, with a model' : 'changed it by rules alone';
    }
    if (role.outline(task).paths.includes(path)) return 'was given it';
    const seen = result?.scopeCovered.filter((span) => span.path === path) ?? [];
    return seen.length > 0 ? `read ${seen.map(describeSpan).join(', ')}` : undefined;
  }
  const facts: Fact[] = [
    ['Status', `${status}: ${reason}`],
    ...citing('Finding', findings),
    ...citing('Dropped', dropped),
  ];
  return { id: path, subject: 'file', title: path, facts, partOf };
}

export function aboutAction(
  action: Action,
  review: Review & { files: ReviewedFile[] },
  decisions: DecisionRecord[],
): Subject {
  const { id, title, kind, status, digest, requestedAt, outcome, undoRefused } = action;
  const facts: Fact[] = [
    ['Kind', kind],
    ['Digest', digest],
    ['Requested', requestedAt],
    ...review.facts,
    ...review.warnings.map((warning): Fact => ['Warning', warning]),
    ...decisions.filter((decision) => decision.action === id).map(decisionFact),
    ['Status', [status, outcome, undoRefused && `not undone: ${undoRefused}`].filter(Boolean).join(': ')],
  ];
  // What rules made has no calls behind it, and a large migration has thousands of such files.
  const byModel = new Set(review.files.flatMap(({ path, byRule }) => (byRule ? [] : path)));
  function partOf(entry: Entry, role: Role): string | undefined {
    if (!entry.result) return undefined;
    const [lead] = leadsOf([entry]);
    if (lead?.result?.requests.some((request) => request.kind === kind)) return `asked for ${kind}`;
    if (lead) return kind === 'create_branch' ? 'weighed the results' : undefined;
    const paths = (role.changesIn?.(entry.result).byModel ?? []).filter((path) => byModel.has(path));
    return paths.length > 0 ? `edited ${paths.join(', ')}` : undefined;
  }
  return { id, subject: 'action', title, facts, partOf };
}

function decisionFact({ decision, by, at, note, refused }: DecisionRecord): Fact {
  const said = `${decision}, by ${by} at ${at}${note && `: ${note}`}`;
  return refused ? ['Refused', `${said}. ${refused}`] : ['Decision', said];
}

export function aboutAgent({ task: { agent, role } }: Entry): Subject {
  const partOf = ({ task }: Entry) => (task.agent === agent ? `the ${role}` : undefined);
  return { id: agent, subject: 'agent', title: agent, facts: [], partOf };
}

export function describeAgent({ task, batch, result, bill }: Entry, role: Role): Omit<AgentTrace, 'part' | 'calls'> {
  const unended = bill ? 'has not ended' : 'has not begun';
  const outcome = result && [result.status, result.stop?.message ?? result.summary].filter(Boolean).join(': ');
  return {
    agent: task.agent,
    role: task.role,
    phase: batch.phase,
    unit: role.outline(task).items,
    outcome: outcome ?? unended,
  };
}
