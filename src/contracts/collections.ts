/** `Map.groupBy`, which Node 20 lacks. */
export function groupBy<T>(items: Iterable<T>, keyOf: (item: T) => string): Map<string, T[]> {
  const groups = new Map<string, T[]>();
  for (const item of items) {
    const key = keyOf(item);
    const group = groups.get(key);
    if (group) group.push(item);
    else groups.set(key, [item]);
  }
  return groups;
}

/** The most common first. */
export function countBy<T>(items: Iterable<T>, keyOf: (item: T) => string): [key: string, count: number][] {
  const counts = [...groupBy(items, keyOf)].map(([key, group]): [string, number] => [key, group.length]);
  return counts.sort((a, b) => b[1] - a[1]);
}

/** Keeps the first of each key. */
export function uniqueBy<T>(items: Iterable<T>, keyOf: (item: T) => string): T[] {
  return [...groupBy(items, keyOf).values()].flatMap((group) => group.slice(0, 1));
}

export function chunks<T>(items: readonly T[], size: number): T[][] {
  const count = Math.ceil(items.length / size);
  return Array.from({ length: count }, (_, index) => items.slice(index * size, (index + 1) * size));
}

export function sum<T>(items: Iterable<T>, amountOf: (item: T) => number): number {
  let total = 0;
  for (const item of items) total += amountOf(item);
  return total;
}

/** An order that is the same in every locale. */
export function compareText(a: string, b: string): number {
  return Number(a > b) - Number(a < b);
}

export function counted(count: number, noun: string, plural = `${noun}s`): string {
  return `${count.toLocaleString('en-US')} ${count === 1 ? noun : plural}`;
}

/** "a, b, and 3 more". */
export function someOf(items: readonly string[], most = 10): string {
  const more = items.length > most ? [`and ${(items.length - most).toLocaleString('en-US')} more`] : [];
  return [...items.slice(0, most), ...more].join(', ');
}
