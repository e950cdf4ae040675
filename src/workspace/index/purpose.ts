import type { SnapshotFile } from '../../contracts/snapshot.ts';
import { isSourceName } from '../rules/languages.ts';

const TEST_FOLDER = /(?:^|\/)(?:tests?|__tests__|e2e|cypress|testdata|__mocks__|i18n|locales?|src\/it)\//i;
/** Among routes, these words name what the program is about. */
const SIDE_FOLDER =
  /(?<!(?:^|\/)(?:app|api|routes|pages|controllers|handlers|views)(?:\/.*)?)(?:^|\/)(?:specs?|fixtures?|mocks|examples?|samples?|benchmarks?|docs?)\//i;
const AUXILIARY_FILE =
  /[._-](?:test|spec|stories)\.\w+$|(?:^|\/)(?:test_\w+|tests|conftest)\.py$|Tests?\.(?:java|kt|cs)$|\.(?:md|rst|adoc|csv|tsv|pot?|svg|css|scss)$/;

/** Tests, examples, documents and data: what does not run for the program's users. */
export function isAuxiliary(path: string): boolean {
  // Java's packages are folders too, and `com/example` is no example.
  const folders = path.replace(/\/main\/(?:java|kotlin)\/.*/, '/');
  return AUXILIARY_FILE.test(path) || TEST_FOLDER.test(folders) || SIDE_FOLDER.test(folders);
}

const DATA = /\.(?:json[5lc]?|ndjson|geojson|har|csv|tsv|txt|log|dat|bak|stl|obj|arb|xlf|xliff|po|ics|svg|jpe?g)$/i;
const DATA_FOLDER = /(?:^|\/)(?:i18n|l10n|locales?|translations?|testdata|fixtures?|__fixtures__)\//i;
const SETTINGS =
  /(?:^|\/)(?:package|pom|web|composer)\.\w+$|(?:config|settings|security|policy|openapi|swagger|requirements|manifest|template|application)[^/]*$/i;
const LINTER_SETTINGS = /(?:^|\/)\.?(?:pylintrc|editorconfig|gitignore|prettierrc|clang-format|rubocop\w*\.yml)$/;
const MANY_BYTES = { plainly: 2000, perhaps: 16_000, xml: 200_000 };

/** Too much of what is neither code nor settings for a model's reading to pay. */
export function isPlainData({ path, bytes }: SnapshotFile): boolean {
  if (LINTER_SETTINGS.test(path) || (DATA_FOLDER.test(path) && !isSourceName(path))) return bytes > MANY_BYTES.plainly;
  // XML often holds queries, routes or rules.
  if (path.endsWith('.xml')) return bytes > MANY_BYTES.xml;
  return DATA.test(path) && !SETTINGS.test(path) && bytes > MANY_BYTES.perhaps;
}
