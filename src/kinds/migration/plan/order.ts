import { globMatcher } from '../../../workspace/globs.ts';
import type { CodeIndex } from '../../../workspace/index/code-index.ts';
import type { MigrationPlaybook } from '../playbook.ts';
import type { Plan } from '../types.ts';
import { unitsByPath } from './plan.ts';

/** Each link of a chain of imports is a wait, so a longer one is cut. */
const MAX_CHAIN = 20;
const MAX_SEARCH_DEPTH = 500;

interface Rule {
  waiting: Set<string[]>;
  first: Set<string[]>;
}

/** Puts each unit after those that `order` names for it, and after those that it imports. */
export function orderUnits(
  given: string[][],
  order: MigrationPlaybook['order'],
  index?: CodeIndex,
): Required<Pick<Plan, 'units' | 'waits' | 'remarks'>> {
  const { rules, remarks } = rulesOf(given, order);
  const ranks = new Map<Rule, number>();
  const rankOfRule = (rule: Rule): number => {
    const rank = ranks.get(rule) ?? 1 + Math.max(0, ...rules.filter((other) => follows(rule, other)).map(rankOfRule));
    ranks.set(rule, rank);
    return rank;
  };
  const rankOf = (unit: string[]) => Math.max(0, ...rules.filter(({ waiting }) => waiting.has(unit)).map(rankOfRule));

  const heads = (units: Iterable<string[]>) => [...units].flatMap((unit) => unit.slice(0, 1));
  const waits = rules.map(({ waiting, first }) => ({ files: heads(waiting), on: heads(first) }));
  const unitAt = unitsByPath(given);
  const seen = new Set<string[]>();
  /** By placed unit: the length of the longest chain of waits that ends in it. */
  const chains = new Map<string[], number>();
  function place(unit: string[], depth: number): void {
    if (seen.has(unit) || depth > MAX_SEARCH_DEPTH) return;
    seen.add(unit);
    const imported = new Set(unit.flatMap((path) => index?.dependenciesOf(path) ?? []).map((path) => unitAt.get(path)));
    const earlier = [...imported].filter((other): other is string[] => !!other && rankOf(other) <= rankOf(unit));
    for (const other of earlier) place(other, depth + 1);
    // One that has no place yet imports this one in turn.
    const on = earlier.filter((other) => (chains.get(other) ?? MAX_CHAIN) < MAX_CHAIN);
    chains.set(unit, 1 + Math.max(0, ...on.map((other) => chains.get(other) ?? 0)));
    if (on.length > 0) waits.push({ files: heads([unit]), on: heads(on) });
  }
  for (const unit of given.toSorted((a, b) => rankOf(a) - rankOf(b))) place(unit, 0);
  return { units: [...chains.keys()], waits, remarks };
}

function rulesOf(units: string[][], order: MigrationPlaybook['order'] = []): { rules: Rule[]; remarks: string[] } {
  const holding = (globs: string[]) => units.filter((unit) => unit.some(globMatcher(globs)));
  const rules: Rule[] = [];
  const remarks: string[] = [];
  for (const { files, after } of order) {
    const first = new Set(holding(after));
    const rule = { first, waiting: new Set(holding(files).filter((unit) => !first.has(unit))) };
    if (rule.first.size === 0 || rule.waiting.size === 0) continue;
    const reached = new Set([rule]);
    for (const each of reached) for (const other of rules) if (follows(each, other)) reached.add(other);
    if (![...reached].some((each) => follows(each, rule))) rules.push(rule);
    else remarks.push(`Set aside, since it would close a cycle: ${files.join(', ')} after ${after.join(', ')}.`);
  }
  return { rules, remarks };
}

function follows({ first }: Rule, { waiting }: Rule): boolean {
  return [...first].some((unit) => waiting.has(unit));
}
