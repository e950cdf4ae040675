import type { Changes } from '../../../contracts/changes.ts';
import { chunks, counted } from '../../../contracts/collections.ts';
import type { MigrationPlaybook } from '../playbook.ts';
import { isStage, type Layer, pathsByLearning, pathsByModel, type Tree } from '../stack.ts';

const MAX_MODEL_COMMITS = 30;
const MAX_SUBJECT_CHARS = 72;

/**
 * The result as commits that can be reviewed one by one: `prepare`, all that rules made, each unit that took a model,
 * what learned rewrites made, and `finish`. Each file is in one commit, that of the first step to touch it, so that a
 * rename is never torn apart.
 */
export function commitsOf(
  { changes, layers }: Tree,
  playbook: MigrationPlaybook,
): { message: string; changes: Changes }[] {
  const atStage = (stage: string) => layers.filter(({ task }) => task.stage === stage);
  const byModel = new Set(layers.flatMap(pathsByModel));
  const units = layers.filter(({ task, edits }) => !isStage(task) && Object.keys(edits).length > 0);
  const tookModel = (layer: Layer) => Object.keys(layer.edits).some((path) => byModel.has(path));
  const modelUnits = units.filter(tookModel);
  const groups: { subject: (paths: string[]) => string; layers: Layer[] }[] = [
    { subject: () => 'Prepare the shared files', layers: atStage('prepare') },
    {
      subject: (paths) => `Migrate ${counted(paths.length, 'file')} by rule`,
      layers: units.filter((unit) => !tookModel(unit) && pathsByLearning(unit).length === 0),
    },
    ...chunks(modelUnits, Math.ceil(modelUnits.length / MAX_MODEL_COMMITS) || 1).map((group) => ({
      subject: naming,
      layers: group,
    })),
    {
      subject: (paths) => `Migrate ${counted(paths.length, 'file')} by learned rewrites`,
      layers: units.filter((unit) => !tookModel(unit)),
    },
    { subject: () => 'Finish in the shared files', layers: atStage('finish') },
  ];

  const left = new Map(Object.entries(changes));
  return groups.flatMap((group) => {
    const own = [...new Set(group.layers.flatMap(({ edits }) => Object.keys(edits)))].flatMap((path) => {
      const content = left.get(path);
      return left.delete(path) ? [[path, content ?? null] as const] : [];
    });
    if (own.length === 0) return [];
    const written = own.filter(([, content]) => content).map(([path]) => path);
    const subject = `${playbook.name}: ${group.subject(written.length > 0 ? written : own.map(([path]) => path))}`;
    const accounts = group.layers.filter((layer) => pathsByModel(layer).length > 0).map(({ result }) => result.summary);
    const body =
      accounts.length > 0 ? `Edited by a model, which says:\n${accounts.join('\n')}` : 'Made without a model.';
    return { message: commitMessage(subject, body), changes: Object.fromEntries(own) };
  });
}

function naming([first, ...others]: string[]): string {
  return `Migrate ${first}${others.length > 0 ? ` and ${others.length} more` : ''}`;
}

/** A commit message ends up in other people's terminals. */
export function commitMessage(title: string, body: string): string {
  const subject = title.replace(/\s+/g, ' ');
  const short = subject.length > MAX_SUBJECT_CHARS ? `${subject.slice(0, MAX_SUBJECT_CHARS - 1)}…` : subject;
  const text = `${short}\n\n${body.trim()}`.trim();
  return text.toWellFormed().replace(/[^\P{Cc}\n]|\p{Bidi_Control}/gu, '');
}
