import type { ListedAction, ListedOutcome } from '../contracts/actions.ts';
import { countBy, counted, groupBy, someOf } from '../contracts/collections.ts';
import { formatDuration, printable } from '../reports/text.ts';
import { describeNeeded } from '../reports/wording.ts';
import { Screen, type TerminalStyle } from './screen.ts';
import { sheet, titled } from './sheet.ts';

const RISKS_SHOWN = 3;

/** The risky come last, next to the command, so that a long list does not scroll them away. */
export function renderListing(actions: ListedAction[], style: TerminalStyle, now: number): string {
  const screen = new Screen(style);
  const plain = actions.filter(({ risks }) => risks.length === 0);
  const risky = actions.filter(({ risks }) => risks.length > 0);
  const linesOf = (some: ListedAction[]) => some.flatMap((action) => listedLines(screen, action, now));
  const token = actions[0]?.token;
  const sign = actions.some(({ signatures }) => signatures) ? ' --sign KEYFILE' : '';
  const command = `  muster approve --listed ${token}${sign}`;
  const howTo = [
    ...(plain.length > 0 ? [`To approve the ${counted(plain.length, 'action')} with no warning:`, command] : []),
    ...(risky.length > 0 ? [`To approve all ${actions.length}, warnings and all:`, `${command} --risky`] : []),
  ];
  return sheet([
    linesOf(plain),
    titled(screen, `Set apart: ${counted(risky.length, 'action')} with warnings`, linesOf(risky)),
    token && actions.length > 1 ? howTo : [],
  ]);
}

function listedLines(screen: Screen, action: ListedAction, now: number): string[] {
  const { bold, dim, yellow } = screen.paint;
  const { run, id, title, digest, requestedAt, risks, signatures } = action;
  const signers = signatures?.given.map(({ by }) => by).join(', ');
  const facts = [
    `Asked ${formatDuration(now - Date.parse(requestedAt))} ago, digest ${digest.slice(0, 12)}`,
    ...(signers ? [`signed by ${signers}`] : []),
    ...(signatures ? [`needs ${describeNeeded(signatures)}`] : []),
  ];
  const more = risks.length > RISKS_SHOWN ? [`And ${counted(risks.length - RISKS_SHOWN, 'other warning')}.`] : [];
  return [
    ...screen.wrap('', `${bold(`${run} ${id}`)}  ${printable(title)}`),
    ...[...risks.slice(0, RISKS_SHOWN), ...more].map((risk) =>
      screen.clip(`  ${yellow('!')} ${printable(risk.replace(/\s*\n/g, ' '))}`),
    ),
    ...screen.prose('  ', facts.join('; '), dim),
    `  ${dim(`muster show ${run} ${id}`)}`,
  ];
}

export function renderOutcomes(outcomes: ListedOutcome[], style: TerminalStyle): string {
  const screen = new Screen(style);
  const { bold, dim } = screen.paint;
  const having = (result: ListedOutcome['result']) => outcomes.filter((each) => each.result === result);
  const namesOf = (some: ListedOutcome[]) => someOf(some.map(({ run, id }) => `${run} ${id}`));
  const accepted = having('accepted').flatMap((each) => [
    ...screen.wrap('', `${bold(`${each.run} ${each.id}`)} ${wordFor(each)}: ${printable(each.title)}`),
    ...screen.prose(
      '  ',
      each.signatures?.needed ? `It needs ${describeNeeded(each.signatures)}.` : (each.outcome ?? ''),
      dim,
    ),
  ]);
  const refused = [...groupBy(having('refused'), ({ reason = '' }) => reason)].flatMap(([reason, some]) => [
    ...screen.wrap('', bold(namesOf(some))),
    ...screen.prose('  ', reason),
  ]);
  const tally = countBy(outcomes, wordFor).map(([word, count]) => `${count.toLocaleString('en-US')} ${word}`);
  const apart = having('set_apart');
  return sheet([
    accepted,
    titled(screen, 'Not decided', refused),
    apart.length > 0
      ? screen.prose('', `Set apart for their warnings, unless you add --risky: ${namesOf(apart)}.`)
      : [],
    screen.prose('', `${counted(outcomes.length, 'action')} listed: ${tally.join(', ')}.`),
  ]);
}

function wordFor({ result, status }: ListedOutcome): string {
  if (result !== 'accepted') return result === 'refused' ? 'not decided' : 'set apart';
  return status === 'requested' ? 'signed' : String(status);
}
