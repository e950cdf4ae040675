import { expect, test } from 'vitest';
import { placeIn } from '../../src/contracts/protocol/place.ts';

test.each([
  ['at read (/my code (old)/tools.ts:3:9)', '/my code (old)/tools.ts:3'],
  ['at async file:///work/tools.ts:4:1', '/work/tools.ts:4'],
  ['at evalmachine.<anonymous>:27:5', undefined],
  ['at new Promise (<anonymous>)', undefined],
])("the user's place in a stack that ends %s is %s", (frame, place) => {
  expect(placeIn(`Error: a.ts:1:1\n    at parse (/app/node_modules/zod/a.js:1:1)\n    ${frame}`)).toBe(place);
});
