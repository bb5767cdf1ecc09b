import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { Errors } from '../../lib/handler';

const page = readFileSync(join(__dirname, '../../docs/api.md'), 'utf8');
const REPORTS = readdirSync(__dirname).filter((name) => name.endsWith('.api.md'));
const EXPORTED = /(?<=^export (?:abstract )?(?:class|const|function|interface|type) )\w+/gm;

const sectionOf = (heading) => page.split(/^## /m).find((section) => section.startsWith(`${heading}\n`));
/** What stands as code in the first column of a section's tables. */
const listedIn = (heading) =>
  sectionOf(heading)
    .match(/^\| [^|]*/gm)
    .flatMap((cell) => [...cell.matchAll(/`([\w.]+)`/g)].map(([, name]) => name));

test.each(REPORTS)('the manual lists exactly the exports of %s under their entry point', (report) => {
  const name = report.replace('.api.md', '');
  const exported = readFileSync(join(__dirname, report), 'utf8').match(EXPORTED);
  expect(listedIn(name === 'cdk-saga' ? name : `cdk-saga/${name}`).sort()).toEqual(exported.sort());
});

test('the manual lists exactly the names in Errors', () => {
  expect(new Set(listedIn('Errors'))).toEqual(new Set(Object.values(Errors)));
});

test('each key of Errors is its name without "Saga.", as the manual says', () => {
  for (const [key, name] of Object.entries(Errors)) expect(name).toBe(`Saga.${key[0].toUpperCase()}${key.slice(1)}`);
});
