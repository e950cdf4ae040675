// What stands in a pull request's way. All that a check or a reviewer says is masked and cut here, before it is stored.
import type { Planning } from '../../../agents/planning/assign.ts';
import { defuse } from '../../../agents/prompt.ts';
import { counted } from '../../../contracts/collections.ts';
import type { Objection, Project, PullState, Remark } from '../../../effects/forges/forge.ts';
import { tokenOf } from '../../../effects/forges/index.ts';
import { shortHash } from '../../../store/artifacts.ts';
import { storeIdentity } from '../../../store/identity.ts';
import { redactorFor } from '../../../workspace/commands/redaction.ts';
import { migrationOf } from '../playbook.ts';
import type { Cause } from './types.ts';

const MAX_CAUSES = 100;
/** The others are only named. */
const MAX_CAUSES_READ = 5;
const MAX_REMARKS = 30;
const MAX_CAUSE_CHARS = 8000;
const MAX_NAME_CHARS = 100;
const MAX_PATH_CHARS = 500;
/** Masked before the cut, so that the cut cannot leave half a secret. */
const MAX_MASKED_CHARS = 100_000;

/** A cause as the forge gives it. */
export type UnreadCause = Objection & Pick<Cause, 'kind'>;

/** A check and a conflict belong to a commit. A review stands, whatever is pushed, until its reviewer says more. */
export async function causesOf(pull: PullState): Promise<UnreadCause[]> {
  const { head, base, mayConflict } = pull;
  const marked = (kind: Cause['kind'], scope: string) => (each: Objection) => ({
    ...each,
    kind,
    id: shortHash([kind, scope, each.id]),
  });
  return [
    ...(mayConflict ? [{ id: base, name: base, remarks: async () => [] }] : []).map(marked('conflict', head)),
    ...(await pull.changeRequests()).map(marked('review', '')),
    ...(await pull.failedChecks()).map(marked('check', head)),
  ].slice(0, MAX_CAUSES);
}

export async function readCauses(
  { store, workspace, manifest }: Planning,
  causes: UnreadCause[],
  { project, env }: { project: Project; env: NodeJS.ProcessEnv },
): Promise<Cause[]> {
  const redact = await redactorFor(workspace.snapshot, migrationOf(manifest).env, (await storeIdentity(store)).maskKey);
  const clean = (text: string, maxChars: number) =>
    cut(redact(text.slice(0, MAX_MASKED_CHARS).replaceAll(tokenOf(project, env), 'TOKEN'), []).trim(), maxChars);
  const cleaned: Cause[] = [];
  for (const { kind, id, name, remarks: read } of causes) {
    const remarks: Remark[] = [];
    let room = MAX_CAUSE_CHARS;
    for (const { text, path, line } of cleaned.length < MAX_CAUSES_READ ? await read() : []) {
      if (room <= 0 || remarks.length >= MAX_REMARKS) break;
      const remark = { text: clean(text, room), path: path && clean(path, MAX_PATH_CHARS), line };
      if (remark.text) remarks.push(remark);
      room -= remark.text.length;
    }
    cleaned.push({ kind, id, name: clean(name.replace(/\s+/g, ' '), MAX_NAME_CHARS), remarks });
  }
  return cleaned;
}

export function cut(text: string, maxChars: number): string {
  return (text.length > maxChars ? `${text.slice(0, maxChars)}… (cut)` : text).toWellFormed();
}

/** "a review and 2 failed checks". It holds no outside text. */
export function summarize(causes: Pick<Cause, 'kind'>[]): string {
  const nouns = { conflict: 'conflict', review: 'review', check: 'failed check' };
  const counts = Object.entries(nouns).flatMap(([kind, noun]) => {
    const { length } = causes.filter((cause) => cause.kind === kind);
    return length > 1 ? counted(length, noun) : length === 1 ? `a ${noun}` : [];
  });
  return counts.join(' and ');
}

export function describeCause({ kind, name, remarks }: Cause): string {
  const headlines = {
    conflict: `It conflicts with ${name}.`,
    check: `The check "${name}" fails.`,
    review: `${name} asks for changes.`,
  };
  const placeOf = ({ path, line }: Remark) => (path ? `${path}${line ? `:${line}` : ''}: ` : '');
  return [headlines[kind], ...remarks.map((remark) => placeOf(remark) + remark.text)].join('\n');
}

/** For a model. Nothing inside can close the fence, or open another. */
export function fenced(cause: Cause): string {
  return `<feedback>\n${defuse(describeCause(cause)).replace(/<(?=\s*\/?\s*feedback\b)/gi, '<\\')}\n</feedback>`;
}
