import type { Handoff } from '../contracts/trace.ts';
import { printable } from '../reports/text.ts';
import { Screen, type TerminalStyle } from './screen.ts';
import { labelled, sheet, titled } from './sheet.ts';

export function renderHandoff(handoff: Handoff, style: TerminalStyle): string {
  const screen = new Screen(style);
  const { run, status, goal, base, artifacts, next } = handoff;
  const list = (title: string, items: string[]) =>
    titled(
      screen,
      title,
      (items.length > 0 ? items : ['None.']).flatMap((item) => screen.prose('- ', item)),
    );
  return sheet([
    labelled(screen, [
      ['Run', `${run}, ${status}`],
      ['Goal', goal],
      ['Target', base.path],
      ['Base', base.commit ?? 'no commit'],
      ['Snapshot', base.tree],
    ]),
    list('Done when', handoff.doneWhen),
    list('Done', handoff.done),
    list('Failed or left', handoff.failed),
    list('Decisions', handoff.decisions),
    list('Risks', handoff.risks),
    list(
      'Artifacts',
      artifacts.map(({ name, ref }) => `${name}: ${ref}`),
    ),
    titled(
      screen,
      'Next',
      next.map(({ command, purpose }) => `${printable(command)}  ${screen.paint.dim(`# ${purpose}`)}`),
    ),
  ]);
}
