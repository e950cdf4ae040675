import { pick } from '../client/inspect/explain.ts';
import type { Viewer } from '../client/inspect/viewer.ts';
import { type DismissalState, type FindingFilter, findingStates } from '../contracts/browsing.ts';
import { countBy, groupBy } from '../contracts/collections.ts';
import { messageOf, UsageError } from '../contracts/errors.ts';
import type { DroppedFinding, Finding } from '../contracts/findings.ts';
import type { Report } from '../contracts/report.ts';
import { dismissalStates, dismissalsFileOf } from '../record/dismissed.ts';
import { filterFindings, findingLine, pageOf } from '../reports/browse.ts';
import { partsOf } from '../reports/way.ts';
import { checkLabel, groupBySeverity } from '../reports/wording.ts';
import type { FindingList, FindingView } from './api.ts';
import type { Viewers } from './viewers.ts';

export async function listFindings(viewers: Viewers, name: string, filter: FindingFilter): Promise<FindingList> {
  const viewer = await viewers.get(name);
  const report = await viewer.report();
  const found = filterFindings(report, filter);
  const page = pageOf(found, filter);
  const problems = new Set<string>();
  const states = await (report.runs
    ? statesInCampaign(viewers, name, page.items, problems)
    : statesOf(viewer, found, problems));
  const isDismissed = (id: string) => states.has(id) && !states.get(id)?.lapsed;
  const confirmed =
    report.runs || filter.standing === 'dropped' ? [] : found.filter(({ status }) => status === 'confirmed');
  return {
    ...page,
    items: page.items
      .map(findingLine)
      .map((line) => ({ ...line, isDismissed: isDismissed(line.id), hasLapsed: Boolean(states.get(line.id)?.lapsed) })),
    choices: choicesOf(report, filter),
    fixable: confirmed.map(({ id }) => id).filter((id) => !isDismissed(id)),
    problem: [...problems][0],
  };
}

/** Each repository has its own file, and its own ids. */
async function statesInCampaign(viewers: Viewers, name: string, all: Finding[], problems: Set<string>) {
  const states = new Map<string, DismissalState>();
  for (const [repository, findings] of groupBy(all, (finding) => finding.repository ?? '')) {
    const { viewer } = await viewers.ownerOf(name, repository);
    const own = await Promise.all(findings.map(({ id }) => findingOf(viewer, id.slice(repository.length + 1))));
    for (const [id, state] of await statesOf(viewer, own, problems)) states.set(`${repository}/${id}`, state);
  }
  return states;
}

export async function viewFinding({
  viewer,
  name,
  id,
}: {
  viewer: Viewer;
  name: string;
  id: string;
}): Promise<FindingView> {
  const finding = await findingOf(viewer, id);
  const { way, quotes, sites, byVerifier } = partsOf(finding);
  const passages = await viewer.passages([...way, ...quotes, ...sites, ...byVerifier]);
  const [file, state] = [
    dismissalsFileOf(viewer.session, viewer.manifest),
    (await statesOf(viewer, [finding])).get(finding.id),
  ];
  return {
    owner: name,
    finding,
    check: checkLabel(await viewer.report(), finding),
    way: passages.splice(0, way.length),
    passages: passages.splice(0, quotes.length),
    sites: passages.splice(0, sites.length),
    verdictPassages: passages,
    file,
    isUnnamed: viewer.manifest.parent !== undefined && viewer.manifest.request.dismissals === undefined,
    dismissal: file && state ? { ...state, file } : undefined,
  };
}

export async function findingOf(viewer: Viewer, id: string): Promise<Finding | DroppedFinding> {
  const { run, findings, dropped } = await viewer.report();
  return pick([...findings, ...dropped], id, 'finding', run);
}

/** A broken file must not hide the findings. */
function statesOf(viewer: Viewer, findings: Finding[], problems?: Set<string>) {
  return dismissalStates(viewer.session, viewer.manifest, findings).catch((error) => {
    if (!(error instanceof UsageError)) throw error;
    problems?.add(`No dismissal is shown, since their file cannot be read. ${messageOf(error)}`);
    return new Map<string, DismissalState>();
  });
}

function choicesOf(report: Report, filter: FindingFilter): FindingList['choices'] {
  const without = (name: keyof FindingFilter) => filterFindings(report, { ...filter, [name]: undefined });
  return {
    severity: groupBySeverity(without('severity')).map(([severity, group]) => [severity, group.length]),
    check: countBy(without('check'), ({ check }) => check),
    owner: countBy(
      without('owner').flatMap(({ owners = [] }) => owners),
      String,
    ),
    standing: findingStates.flatMap((standing) => {
      const { length } = filterFindings(report, { ...filter, standing });
      return length > 0 ? [[standing, length]] : [];
    }),
  };
}
