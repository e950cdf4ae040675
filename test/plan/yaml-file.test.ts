import { join } from 'node:path';
import { expect, test } from 'vitest';
import { z } from 'zod';
import { readYamlFile } from '../../src/plan/yaml-file.ts';
import { tempFolder } from '../support/repository.ts';

const read = (text) => readYamlFile(join(tempFolder({ 'a.yaml': text }), 'a.yaml'), z.any(), 'campaign');

test('a git conflict is named with its line, and a value may quote one', async () => {
  const conflicted = 'list:\r\n<<<<<<< HEAD\r\n  - a\r\n=======\r\n  - b\r\n>>>>>>> topic\r\n';

  await expect(read(conflicted)).rejects.toThrow('a.yaml:2: this line marks a git conflict. Resolve it');
  expect(await read('example: |\n  <<<<<<< HEAD\n')).toEqual({ example: '<<<<<<< HEAD\n' });
});
