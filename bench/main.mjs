// Measures the built Muster, and prints a table in Markdown. See docs/performance.md.

import { availableParallelism, cpus, loadavg, totalmem } from 'node:os';
import { parseArgs } from 'node:util';
import { fail, say } from '../scripts/lib/project.mjs';
import { prepareMuster } from './lib/programs.mjs';

const FILES = {
  throughput: 'race',
  fanout: 'race',
  launch: 'latency',
  resume: 'latency',
  everyday: 'everyday',
  search: 'search',
  window: 'window',
  grep: 'grep',
  reaudit: 'reaudit',
  scale: 'scale',
  campaign: 'campaign',
  loop: 'loop',
  index: 'indexing',
  million: 'million',
  retrieval: 'retrieval',
};
const measuresBefore = (name) => Object.keys(FILES).slice(0, Object.keys(FILES).indexOf(name));

const text = (value) => ({ type: 'string', default: value });
const { values, positionals } = parseArgs({
  allowPositionals: true,
  options: {
    only: text(''),
    rounds: text('3'),
    units: text('20000'),
    repository: { type: 'string', multiple: true, default: [] },
    documents: text(''),
    questions: text(''),
  },
});
const asked = positionals.flatMap((name) => (name === 'all' ? measuresBefore('retrieval') : name));
const names = asked.length > 0 ? asked : measuresBefore('scale');
if (names.some((name) => !FILES[name])) fail(`Choose all, or measures from: ${Object.keys(FILES).join(', ')}.`);
if (names.includes('index') && values.repository.length === 0)
  fail('The measure `index` needs --repository, with a git repository of a web application.');
const [rounds, units] = [Number(values.rounds), Number(values.units)];
if (![rounds, units].every((value) => Number.isInteger(value) && value > 0)) {
  fail('--rounds and --units take a whole number above zero.');
}
const options = { ...values, rounds, units, only: new RegExp(values.only, 'i'), env: await prepareMuster() };

const machine = `${availableParallelism()} cores (${cpus()[0]?.model.trim()}), ${Math.round(totalmem() / 2 ** 30)} GB`;
console.log(`${machine}, ${process.platform}, Node ${process.versions.node}.\n`);
printRow(['measure', 'engine', 'result', 'target', 'load before, after']);
printRow(Array(5).fill('---'));
for (const name of names) {
  say(`Measuring ${name}...`);
  const before = load();
  const rows = await (await import(`./measures/${FILES[name]}.mjs`))[name](options);
  for (const { measure, engine, result, target, isMet } of rows) {
    const verdict = target ? `${target}: ${isMet ? 'met' : '**missed**'}` : '';
    printRow([measure, engine, result, verdict, `${before}, ${load()}`]);
  }
}

function load() {
  return loadavg()[0].toFixed(1);
}

function printRow(cells) {
  console.log(`| ${cells.join(' | ')} |`);
}
