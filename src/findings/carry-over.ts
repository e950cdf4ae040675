// Muster 0.1 masked fewer secrets and read notebooks as JSON. An id and a quote follow from how their lines read, so what
// was recorded then is put into today's terms before it is compared.

import { LRUCache } from 'lru-cache';
import type { Evidence, Finding } from '../contracts/findings.ts';
import type { Dismissal } from '../contracts/memory.ts';
import type { Span } from '../contracts/snapshot.ts';
import { type Snapshot, type Source, type TextView, viewOf } from '../workspace/source.ts';
import { codeOf, placesAmong, timesIn } from './cited-code.ts';
import { quoteSpan } from './evidence.ts';
import { identify } from './identity.ts';

export class CarryOver {
  private readonly former: Source;

  constructor(private readonly snapshot: Snapshot) {
    const views = new LRUCache<string, Promise<TextView>>({
      max: 100,
      memoMethod: (path) => formerView(snapshot, path),
    });
    this.former = { files: snapshot.files, file: snapshot.file, read: (path) => views.memo(path) };
  }

  async finding(finding: Finding): Promise<Finding> {
    const [anchor] = finding.evidence;
    const identity = anchor && (await this.identity(finding.id, [finding.check], anchor.path, codeOf(anchor)));
    const evidence = await Promise.all(
      finding.evidence.map(async (cited) => (await this.requote(cited.path, codeOf(cited))) ?? cited),
    );
    return { ...finding, ...identity, evidence };
  }

  /** A dismissal or a lesson. A dismissal does not say which of the `checks` it is about. */
  async entry<Entry extends Pick<Dismissal, 'id' | 'cited'>>(entry: Entry, checks: string[]): Promise<Entry> {
    const [anchor] = entry.cited;
    const { id } = (anchor && (await this.identity(entry.id, checks, anchor.path, anchor.code))) ?? entry;
    const cited = await Promise.all(
      entry.cited.map(async (each) => ({
        ...each,
        code: (await this.requote(each.path, each.code))?.quote ?? each.code,
      })),
    );
    return { ...entry, id, cited };
  }

  private async identity(id: string, checks: string[], path: string, code: string) {
    for (const span of await this.formerPlaces(path, code)) {
      for (const check of checks) {
        if ((await identify(this.former, check, span)).id === id) return identify(this.snapshot, check, span);
      }
    }
    return undefined;
  }

  private async requote(path: string, code: string): Promise<Evidence | undefined> {
    const [span] = await this.formerPlaces(path, code);
    return span && quoteSpan(this.snapshot, span);
  }

  /** None where the code reads the same today. */
  private async formerPlaces(path: string, code: string): Promise<Span[]> {
    const file = this.snapshot.file(path);
    if (!file?.blob || file.unreadable || (await timesIn(this.snapshot, path, code)) > 0) return [];
    return placesAmong((await this.former.read(path)).lines, code).map((place) => ({ path, ...place }));
  }
}

async function formerView(snapshot: Snapshot, path: string): Promise<TextView> {
  // Any key will do, since code is compared without the keyed part of a placeholder.
  return viewOf(await snapshot.bytes(path), 'any', { path }, 1) ?? { lines: [], secrets: [] };
}
