import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import * as attempts from '../../lib/runtime/protocol/transitions/attempts';
import * as gates from '../../lib/runtime/protocol/transitions/gates';
import * as records from '../../lib/runtime/protocol/transitions/records';
import * as rounds from '../../lib/runtime/protocol/transitions/rounds';
import * as steps from '../../lib/runtime/protocol/transitions/steps';
import { TRANSITIONS } from '../../lib/runtime/protocol/transitions/table';

const ROOT = join(__dirname, '../..');
const sources = ['lib', 'lambdas', 'bin']
  .flatMap((folder) => readdirSync(join(ROOT, folder), { recursive: true }).map((name) => `${folder}/${name}`))
  .filter((path) => /\.tsx?$/.test(path))
  .map((path) => ({ path: path.replaceAll('\\', '/'), text: readFileSync(join(ROOT, path), 'utf8') }));
const matching = (pattern) => sources.filter(({ text }) => pattern.test(text)).map(({ path }) => path);

test('only the transitions write facts', () => {
  const home = ['attempts', 'gates', 'records', 'rounds', 'steps'];
  expect(matching(/[lL]edger\b[^\n;]*\.write\b/).sort()).toEqual(
    home.map((name) => `lib/runtime/protocol/transitions/${name}.ts`),
  );
});

test('nothing goes round the ledger to put a fact in the store', () => {
  const putting = matching(/\.put(IfAbsent)?\(/);
  const knowing = matching(/Partitions\.facts\(/).filter((path) => !path.startsWith('lib/simulate/'));
  expect(putting.filter((path) => knowing.includes(path))).toEqual(['lib/ledger/run-ledger.ts']);
});

test('the table has every function that writes', () => {
  const listed = new Set(Object.values(TRANSITIONS).flatMap(({ through }) => through));
  const all = Object.entries({ ...attempts, ...gates, ...records, ...rounds, ...steps });
  expect(all.filter(([, transition]) => !listed.has(transition)).map(([name]) => name)).toEqual([]);
});
