import { spawnSync } from 'node:child_process';
import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { TSC } from '../scripts/build/tsc';
import { blocksOf, PAGES, REPOSITORY } from './support/manual';

/** An example may use names and modules of the reader's, whose types are then unknown. */
const READERS_OWN = /TS(2304|2552|7006|7031|18004):|TS2307: Cannot find module '\.\//;

test("the manual's TypeScript fits the package's types", () => {
  // Within the repository, so that the examples find node_modules.
  mkdirSync(join(REPOSITORY, '.cache'), { recursive: true });
  const folder = mkdtempSync(join(REPOSITORY, '.cache', 'manual-'));
  onTestFinished(() => rmSync(folder, { recursive: true }));
  const examples = PAGES.flatMap((page) =>
    blocksOf(page).flatMap(({ language, text }, at) =>
      language === 'ts' && /^import /m.test(text) ? [[`${page.replace(/\W/g, '-')}-${at + 1}`, text]] : [],
    ),
  );
  const planted = "import { Saga } from 'cdk-saga';\nnew Saga(stack, 'S', { spec: 's', memory: 1 });";
  for (const [name, text] of [...examples, ['planted', planted]]) writeFileSync(join(folder, `${name}.ts`), text);
  const compilerOptions = { noEmit: true, declaration: false, module: 'preserve', noUncheckedIndexedAccess: false };
  const settings = { extends: '../../tsconfig.json', compilerOptions, include: ['.'], exclude: [] };
  writeFileSync(join(folder, 'tsconfig.json'), JSON.stringify(settings));

  const { stdout } = spawnSync(process.execPath, [TSC, '-p', '.'], { cwd: folder, encoding: 'utf8' });
  const problems = stdout.split('\n').filter((line) => /error TS/.test(line) && !READERS_OWN.test(line));
  expect(examples.length).toBeGreaterThan(20);
  expect(problems).toEqual([expect.stringMatching(/^planted\.ts.*'memory'/)]);
});
