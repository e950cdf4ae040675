const FOLDER = /(?:^|\/)(?:tests?|__tests__|specs?|testdata|__mocks__|__fixtures__)\/|(?:^|\/)conftest\.py$/i;
const NAME = /[._-](?:test|spec)s?\.\w+$|(?:^|\/)(?:test[_-][^/]*|tests?\.\w+)$|Tests?\.(?:java|kt|cs|php)$/;

/** A file that a test runner would be given. */
export function isTestCase(path: string): boolean {
  return NAME.test(path);
}

/** Also helpers and fixtures. It goes by the path alone, so that no model can pass source off as a test. */
export function belongsToTests(path: string): boolean {
  return NAME.test(path) || FOLDER.test(path);
}
