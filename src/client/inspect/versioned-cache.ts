const MIN_REST_MS = 1000;
/** Making a value again and again takes at most about a tenth of the time. */
const REST_FACTOR = 10;

/** A value that is costly to make, kept while its version stays the same. A failure is not kept. */
export class VersionedCache<T> {
  private known: { version: string; value: Promise<T>; freshUntilMs: number } | undefined;

  exact(version: string, make: () => Promise<T>): Promise<T> {
    if (this.known?.version === version) return this.known.value;
    const startMs = Date.now();
    const known = { version, value: make(), freshUntilMs: Infinity };
    this.known = known;
    known.value.then(
      () => {
        known.freshUntilMs = restUntil(startMs);
      },
      () => this.forget(known),
    );
    return known.value;
  }

  /** For a value that changes within a version. One that has aged is still given, while the next is made. */
  recent(version: string, make: () => Promise<T>): Promise<T> {
    const { known } = this;
    if (known?.version !== version || Date.now() < known.freshUntilMs) return this.exact(version, make);
    const startMs = Date.now();
    known.freshUntilMs = Infinity;
    make().then(
      (value) => Object.assign(known, { value: Promise.resolve(value), freshUntilMs: restUntil(startMs) }),
      () => this.forget(known),
    );
    return known.value;
  }

  private forget(known: unknown): void {
    if (this.known === known) this.known = undefined;
  }
}

function restUntil(startMs: number): number {
  return Date.now() + Math.max(MIN_REST_MS, REST_FACTOR * (Date.now() - startMs));
}
