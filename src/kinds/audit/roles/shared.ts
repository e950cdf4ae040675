// What the prompts of an audit's roles have in common.
import { type Block, oneLine, playbookContext } from '../../../agents/prompt.ts';
import { UNTRUSTED } from '../../../agents/role.ts';
import type { RunContext } from '../../../agents/run-context.ts';
import { acceptedLessons } from '../../../agents/tools/lessons.ts';
import type { Finding, Survey } from '../../../contracts/findings.ts';
import type { Manifest } from '../../../contracts/manifest.ts';
import type { Check } from '../../../contracts/playbook.ts';
import type { Ref } from '../../../contracts/snapshot.ts';
import { describeSpan } from '../../../findings/spans.ts';
import { getJsonArtifact } from '../../../store/artifacts.ts';
import type { EntryPoint } from '../../../workspace/index/code-index.ts';
import type { Source } from '../../../workspace/source.ts';

const MAX_SURVEY_TOKENS = 3000;

export const SEVERITIES = `\
critical is grave harm (a takeover, or much data lost or exposed) that anyone or ordinary use can cause; high is grave \
harm that needs an account or a likely condition; medium is limited harm, or grave harm under an unlikely condition; low \
is slight harm, or harm only together with another flaw; info does none today.`;

export const REPORTING = `\
- A finding is one weakness in one place, so that each can be checked and closed by itself. The same mistake in two \
routes, functions or templates is two findings. So are two weaknesses in one place, even on one line or with one fix. \
Sites are only the other lines that must change for this one fix to work. Where two checks fit one harm, use either.
- Say in two or three sentences what goes wrong, and on what input. Style, general advice and a good practice whose \
absence does no harm in this program are not findings.
- The first quote, with the role anchor, is the line that must change: where a bad value is set rather than where it is \
used, and for something missing, where it would be added. Keep it short. Other quotes have the role source (input \
enters), sink (it does harm) or guard.
- Give the fix, and the CWE by which this very flaw is best known: one that its check names, if that fits.
- A check's severity is that of its usual case. Rate each flaw by its own harm: ${SEVERITIES}
- What you cannot settle is an open question, with the files that would settle it. No findings is a good result when it is true.
- ${UNTRUSTED}`;

/** Left out where it is itself a check, as with `--goal`. */
export function describeGoal({ request: { playbook } }: Manifest): string {
  const isACheck = playbook.checks?.some(({ description }) => description === playbook.goal);
  return playbook.goal && !isACheck ? `# The goal of the audit\n${playbook.goal}\n\n` : '';
}

export function describeChecks(checks: Check[]): string {
  return checks.map(({ id, severity, description }) => `- ${id} (${severity}): ${description}`).join('\n');
}

/** "a.js +2". */
export function firstAndCount(paths: string[]): string {
  const [first, ...others] = new Set(paths);
  return others.length > 0 ? `${first} +${others.length}` : `${first}`;
}

/** Folders, not files, so that adding a file leaves the question as it was. */
export function topLevel({ files }: Source): string[] {
  const folders = files.map(({ path }) => path.split('/').slice(0, -1).slice(0, 2).join('/'));
  return ['The folders of the repository:', ...new Set(folders.map((folder) => oneLine(`${folder || '.'}/`)))];
}

export function entryLine({ name, path, handler }: EntryPoint): string {
  return oneLine(`- ${name} (${path}${handler.path === path ? '' : `, handled in ${handler.path}`})`);
}

/** The start of a first message, which all agents of a run share. The survey has no line numbers, so it outlives edits. */
export async function background(context: RunContext, room: number, survey: Ref | undefined): Promise<Block[]> {
  const { summary = '', facts = [] } = survey ? await getJsonArtifact<Survey>(context.store, survey) : {};
  const factLines = facts.map(
    ({ fact, evidence }) =>
      `- ${oneLine(`${fact} (${[...new Set(evidence.map(({ path }) => path))].join(', ')})`, 800)}`,
  );
  return [
    {
      heading: "Another agent's survey of the program; where the code disagrees, the code is right",
      items: [...(summary ? [oneLine(summary, 2000)] : []), ...factLines],
      allowance: { tokens: Math.min(room / 10, MAX_SURVEY_TOKENS), otherwise: 'there is no room' },
    },
    await playbookContext(context, room),
    acceptedLessons(context, room),
  ];
}

/** A finding in a line, with nothing that depends on whether it has been judged yet. */
export function knownLine({ id, check, title, evidence: [anchor] }: Finding): string {
  return oneLine(`${id} [${check}] ${anchor ? describeSpan(anchor) : ''} ${title}`);
}
