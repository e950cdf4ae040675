// One entry of a journal, as it is stored. A reused agent sees the same long texts as the one before it, so its entry may
// name that one's entry for them. That is then kept as an artifact, and outlives its run.

import type { Step } from '../contracts/journal.ts';
import type { Ref } from '../contracts/snapshot.ts';
import { artifactKey, getArtifact, putArtifact, sha256 } from './artifacts.ts';
import { type Store, unlessDamaged } from './store.ts';

/** An entry that holds long texts itself. */
export interface Lender {
  key: string;
  bytes: Buffer;
  texts: string[];
}

/** Its text is empty, and is the one with this number in the artifact. */
type StoredStep = Step & { borrowed?: [entry: Ref, index: number] };

/** Stored entries count on this figure. */
const LONG_TEXT = 500;
const SEAL_LENGTH = sealed('').length - 1;

/** `lenders` are asked only if all of their texts are wanted, so that a run holds nothing that it did not see. */
export async function packEntry(store: Store, steps: Step[], lenders: Lender[] = []): Promise<string> {
  const wanted = new Set(lenders.length > 0 ? steps.map(textOf) : []);
  const places = new Map<string, StoredStep['borrowed']>();
  for (const { key, bytes, texts } of lenders.filter((each) => each.texts.every((text) => wanted.has(text)))) {
    const ref = sha256(bytes);
    if (!(await store.link?.(key, artifactKey(ref)))) await putArtifact(store, bytes);
    for (const [index, text] of texts.entries()) places.set(text, [ref, index]);
  }
  const stored = steps.map((step) => {
    const borrowed = places.size > 0 && places.get(textOf(step));
    return borrowed ? { ...withText(step, ''), borrowed } : step;
  });
  return sealed(JSON.stringify(stored));
}

/** Leaves borrowed texts empty. */
export function stepsIn(key: string, bytes: Buffer | undefined): StoredStep[] {
  const text = bytes?.toString() ?? '';
  const body = text.slice(SEAL_LENGTH, -1);
  return text === sealed(body) ? JSON.parse(body) : [{ type: 'damage', key }];
}

export async function readEntry(store: Store, key: string): Promise<{ steps: Step[]; lenders: Lender[] }> {
  const bytes = (await store.get(key)) ?? Buffer.alloc(0);
  const stored = stepsIn(key, bytes);
  const lenders = new Map<string, Lender>();
  const damage: Step[] = [];
  for (const ref of new Set(stored.flatMap(({ borrowed }) => borrowed?.[0] ?? []))) {
    const lent = await unlessDamaged(getArtifact(store, ref));
    if (lent) lenders.set(ref, lenderOf(artifactKey(ref), lent, stepsIn(ref, lent)));
    else damage.push({ type: 'damage', key: artifactKey(ref) });
  }
  const steps = stored.map(({ borrowed, ...step }) =>
    borrowed ? withText(step, lenders.get(borrowed[0])?.texts[borrowed[1]] ?? '') : step,
  );
  const all = [lenderOf(key, bytes, stored), ...lenders.values()];
  return { steps: [...steps, ...damage], lenders: all.filter(({ texts }) => texts.length > 0) };
}

function lenderOf(key: string, bytes: Buffer, steps: Step[]): Lender {
  return { key, bytes, texts: steps.map(textOf).filter(({ length }) => length >= LONG_TEXT) };
}

function textOf(step: Step): string {
  if (step.type === 'open') return step.brief;
  return step.type === 'tool' ? step.output : '';
}

function withText(step: Step, text: string): Step {
  if (step.type === 'open') return { ...step, brief: text };
  return step.type === 'tool' ? { ...step, output: text } : step;
}

function sealed(body: string): string {
  return `{"sha256":"${sha256(body)}","steps":${body}}`;
}
