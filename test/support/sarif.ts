import { join } from 'node:path';
import { tempFolder } from './repository.ts';

export function alertAt(uri, startLine, more = {}, location = {}) {
  const physicalLocation = { artifactLocation: { uri }, ...(startLine && { region: { startLine } }), ...location };
  return {
    ruleId: 'no-eval',
    message: { text: 'Eval is used. It runs any code.' },
    locations: [{ physicalLocation }],
    ...more,
  };
}

export function scannerRun(results, more = {}) {
  return { tool: { driver: { name: 'Lint' } }, results, ...more };
}

export function sarifFile(...runs) {
  return savedAs(JSON.stringify({ version: '2.1.0', runs }));
}

export function savedAs(content) {
  return join(tempFolder({ 'scan.sarif': content }), 'scan.sarif');
}
