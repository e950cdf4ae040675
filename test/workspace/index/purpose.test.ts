import { expect, test } from 'vitest';
import { isAuxiliary, isPlainData } from '../../../src/workspace/index/purpose.ts';
import { isCopiedLibrary } from '../../../src/workspace/snapshot/copied.ts';

const BANNER = ['/*!', ' * Carousel v2.3.1', ' * MIT licence', ' */'];
const HEADER = ['/*', ' * Licensed under the Apache License, Version 2.0', ' */'];

test.each([
  ['static/js/materialize.js', 300_000, [], true],
  ['static/js/carousel.js', 5000, BANNER, true],
  ['web/js/carousel.js', 50_000, BANNER, true],
  ['static/js/bootstrap.js', 900, [], false],
  ['static/js/checkout.js', 50_000, HEADER, false],
  ['lib/server.js', 50_000, BANNER, false],
  ['public/upload.js', 500, ['/** @since 2.1.0 @license MIT */'], false],
  ['public/shop.js', 5000, [...BANNER, "import { cart } from './cart.js';"], false],
])('%s, of %i bytes, is a copied library or not', (path, bytes, lines, expected) => {
  expect(isCopiedLibrary(path, bytes, lines)).toBe(expected);
});

test.each([
  ['data/cities.json', 90_000, true],
  ['i18n/de.yml', 3000, true],
  ['data/roles.json', 900, false],
  ['openapi.json', 90_000, false],
  ['db/OrderMapper.xml', 90_000, false],
  ['conf/live.properties', 90_000, false],
  ['fixtures/load.py', 90_000, false],
])('%s, of %i bytes, is plain data or not', (path, bytes, expected) => {
  expect(isPlainData({ path, bytes })).toBe(expected);
});

test("a Java package named example, and a route named docs, are the program's own code", () => {
  const paths = [
    'src/main/java/com/example/A.java',
    'app/api/docs/route.ts',
    'src/test/java/A.java',
    'examples/a.js',
    'a_test.go',
  ];
  expect(paths.map(isAuxiliary)).toEqual([false, false, true, true, true]);
});
