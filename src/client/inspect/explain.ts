import { roleOf } from '../../agents/role.ts';
import type { Preview, ReviewedFile } from '../../contracts/actions.ts';
import type { Report } from '../../contracts/report.ts';
import type { AgentTrace, Explanation } from '../../contracts/trace.ts';
import { pick } from '../../findings/identity.ts';
import { kindOf } from '../../kinds/kind.ts';
import type { Ledger } from '../../record/ledger.ts';
import { reportOf } from '../../record/runs.ts';
import { getJsonArtifact } from '../../store/artifacts.ts';
import { readState } from '../../store/runs.ts';
import { ledgerOf, traceCalls } from './calls.ts';
import { type OpenedRun, ownerOf } from './open.ts';
import { aboutAction, aboutAgent, aboutFile, aboutFinding, describeAgent, type Subject } from './subjects.ts';

export { pick };

/** `id` names a finding, an action or an agent, or is a file's path. A unique start of an id will do. */
export async function explain(given: OpenedRun, name: string): Promise<Explanation> {
  const [opened, id] = await ownerOf(given, name);
  const [report, ledger] = await Promise.all([
    opened.report?.() ?? reportOf(opened.session, opened.manifest),
    ledgerOf(opened),
  ]);
  const { partOf, ...subject } = await subjectOf(opened, id, report, ledger);
  const agents: AgentTrace[] = [];
  for (const entry of ledger) {
    const role = roleOf(kindOf(opened.session, opened.manifest), entry.task);
    const part = partOf(entry, role);
    if (part) agents.push({ ...describeAgent(entry, role), part, calls: await traceCalls(opened, entry) });
  }
  return { run: report.run, ...subject, agents };
}

async function subjectOf(
  { session: { store }, manifest }: OpenedRun,
  id: string,
  report: Report,
  ledger: Ledger,
): Promise<Subject> {
  const paths = [id, id.replaceAll('\\', '/').replace(/^\.\//, '')];
  const file = report.coverage.files.find(({ path }) => paths.includes(path));
  if (file) return aboutFile(file, report);

  const state = await readState(store, manifest);
  const agents = ledger.map((entry) => ({ id: entry.task.agent, entry }));
  const known = [...report.findings, ...report.dropped, ...state.actions, ...agents];
  const found = pick(known, id, 'finding, file, action or agent', report.run);
  if ('entry' in found) return aboutAgent(found.entry);
  if ('evidence' in found) return aboutFinding(found, report);
  const preview = await getJsonArtifact<Preview>(store, found.digest);
  const files = preview.diff ? await getJsonArtifact<ReviewedFile[]>(store, preview.diff) : [];
  return aboutAction(found, { ...preview, files }, state.decisions);
}
