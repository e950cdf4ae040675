import { execFile } from 'node:child_process';
import { availableParallelism } from 'node:os';
import pLimit from 'p-limit';
import { counted, someOf } from '../../contracts/collections.ts';
import { sha256 } from '../../store/artifacts.ts';
import { FileCache } from './file-cache.ts';

export type OcrPage = { page: number; text: string } | { page: number; problem: string };

export interface OcrContext {
  home: string;
  env: NodeJS.ProcessEnv;
  notify(line: string): void;
}

/** `pages` and `minutes` are for one launch, and `pageSeconds` for each of the two programs on one page. */
const LIMITS = { pages: 500, minutes: 15, pageSeconds: 60 };
const MAX_PAGES_AT_ONCE = 4;
/** Of a page's longer side: 300 dots an inch for A4, and no more memory for a poster. */
const PIXELS = 3508;
const MAX_OUTPUT_BYTES = 2 * PIXELS ** 2;

const INSTALL =
  'OCR needs tesseract and pdftoppm: run `apt install tesseract-ocr poppler-utils` or `brew install tesseract poppler`';

/** Reads scanned pages for one launch: poppler draws each, and tesseract reads the picture. */
export class Ocr {
  private readonly cache: FileCache;
  private readonly languages: string;
  private readonly inTurn = pLimit(Math.min(availableParallelism(), MAX_PAGES_AT_ONCE));
  private missing: Promise<string | undefined> | undefined;
  private pagesBegun = 0;
  private deadline: number | undefined;

  constructor(
    private readonly context: OcrContext,
    private readonly limits = LIMITS,
  ) {
    this.cache = new FileCache(context.home, 'ocr');
    this.languages = context.env.MUSTER_OCR_LANGUAGES || 'eng';
  }

  /** A page that an earlier launch has read is not read again, and counts toward no limit. */
  async read(path: string, pdf: Buffer, pages: number[]): Promise<OcrPage[]> {
    if (pages.length === 0) return [];
    const hash = sha256(pdf);
    let isAnnounced = false;
    const readPage = async (page: number): Promise<OcrPage> => {
      const key = [hash, page, this.languages];
      const known = await this.cache.get(key);
      if (known) return { page, text: known.toString() };
      this.missing ??= this.whatIsMissing();
      const problem = (await this.missing) ?? this.takeTurn();
      if (problem) return { page, problem };
      if (!isAnnounced) this.context.notify(`Reading ${counted(pages.length, 'scanned page')} of ${path} by OCR.`);
      isAnnounced = true;
      const read = await this.recognize(pdf, page);
      if ('text' in read) await this.cache.put(key, read.text);
      return read;
    };
    return Promise.all(pages.map((page) => this.inTurn(readPage, page)));
  }

  /** Counts one more page, or says which limit forbids it. */
  private takeTurn(): string | undefined {
    const { pages, minutes } = this.limits;
    this.deadline ??= Date.now() + minutes * 60_000;
    if (this.pagesBegun++ < pages && Date.now() < this.deadline) return undefined;
    return `one launch reads ${counted(pages, 'page')} by OCR, within ${counted(minutes, 'minute')}; ask again to read on`;
  }

  private async whatIsMissing(): Promise<string | undefined> {
    const [listed, drawn] = await Promise.all([this.run('tesseract', ['--list-langs']), this.run('pdftoppm', ['-v'])]);
    if ('problem' in listed || 'problem' in drawn) return INSTALL;
    const installed = listed.output.toString().trim().split(/\r?\n/).slice(1);
    const lacking = this.languages.split('+').find((language) => !installed.includes(language));
    if (lacking === undefined) return undefined;
    const others = someOf(installed.filter((name) => name !== 'osd')) || 'none';
    return `tesseract lacks the language "${lacking}": install it, or set MUSTER_OCR_LANGUAGES to what it has, which is ${others}`;
  }

  private async recognize(pdf: Buffer, page: number): Promise<OcrPage> {
    const range = ['-f', `${page}`, '-l', `${page}`];
    const drawn = await this.run('pdftoppm', [...range, '-gray', '-scale-to', `${PIXELS}`, '-'], pdf);
    if ('problem' in drawn) return { page, ...drawn };
    // Tesseract takes input that is no picture for a list of files to open.
    if (drawn.output.toString('latin1', 0, 2) !== 'P5') return { page, problem: 'pdftoppm drew nothing' };
    // Mode 1 also turns a page that was scanned sideways or upside down.
    const options = ['-l', this.languages, '--dpi', '300', '--psm', '1'];
    const read = await this.run('tesseract', ['stdin', 'stdout', ...options], drawn.output);
    return 'problem' in read ? { page, ...read } : { page, text: read.output.toString().trim() };
  }

  /** The programs parse outside files, so they are given no keys. */
  private run(program: string, args: string[], input?: Buffer): Promise<{ output: Buffer } | { problem: string }> {
    const { PATH, HOME, TESSDATA_PREFIX } = this.context.env;
    const { pageSeconds } = this.limits;
    const options = {
      env: { PATH, HOME, TESSDATA_PREFIX, OMP_THREAD_LIMIT: '1' },
      encoding: 'buffer',
      maxBuffer: MAX_OUTPUT_BYTES,
      // Only work on a page is held to the page's limit.
      timeout: 1000 * (input ? pageSeconds : LIMITS.pageSeconds),
      killSignal: 'SIGKILL',
      windowsHide: true,
    } as const;
    return new Promise((resolve) => {
      const child = execFile(program, args, options, (error, output) => {
        if (!error) resolve({ output });
        else if (error.killed) resolve({ problem: `${program} took over ${pageSeconds} s on a page` });
        else resolve({ problem: `${program} failed (${error.signal ?? error.code})` });
      });
      // A program that ends early closes its input, and its exit status says why.
      child.stdin?.on('error', () => {}).end(input);
    });
  }
}
