/** Keeps the start and the end of a stream, however long it runs. */
export class ClippedOutput {
  private readonly head: Buffer[] = [];
  private readonly tail: Buffer[] = [];
  private headBytes = 0;
  private tailBytes = 0;
  private lostBytes = 0;

  constructor(private readonly maxBytes: number) {}

  add(chunk: Buffer): void {
    const half = this.maxBytes / 2;
    if (this.headBytes < half) {
      this.head.push(chunk);
      this.headBytes += chunk.length;
      return;
    }
    this.tail.push(chunk);
    this.tailBytes += chunk.length;
    while (this.tailBytes > half && this.tail.length > 1) {
      const lost = this.tail.shift()?.length ?? 0;
      this.tailBytes -= lost;
      this.lostBytes += lost;
    }
  }

  /** Cuts only between lines, since half a secret would not be masked. */
  text(): string {
    if (this.lostBytes === 0) return Buffer.concat([...this.head, ...this.tail]).toString();
    const [head, tail] = [Buffer.concat(this.head), Buffer.concat(this.tail)];
    const start = head.subarray(0, head.lastIndexOf('\n') + 1);
    const end = tail.subarray(tail.indexOf('\n') + 1 || tail.length);
    const lost = this.lostBytes + head.length - start.length + tail.length - end.length;
    return `${start}[${lost.toLocaleString('en-US')} bytes left out]\n${end}`;
  }
}
