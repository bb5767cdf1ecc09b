import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { compileSaga } from '../../lib/compile/compile';
import { Bundler } from '../../lib/constructs/functions/bundle';
import { scratchFolder } from '../spec/folder';

const { root, write } = scratchFolder();
const { manifest } = compileSaga(
  { saga: 's', handlers: './handlers.mjs', steps: [{ id: 'a', do: 'make', undo: 'unmake' }] },
  { directory: root },
);

function filesOf({ path }) {
  return Object.fromEntries(readdirSync(path).map((name) => [name, readFileSync(join(path, name), 'utf8')]));
}

/** A file's text, with that of all it imports before it runs. */
function startUp(files, name = 'index.mjs') {
  const imported = [...files[name].matchAll(/(?:from|import)"\.\/([^"]+)"/g)];
  return files[name] + imported.map(([, other]) => startUp(files, other)).join('');
}

test('the guard holds no CDK, YAML or Bedrock code, and starts with only the DynamoDB client and no JSONata', () => {
  const files = filesOf(new Bundler(manifest, root).handlers('handlers.mjs'));
  const all = Object.values(files).join('');
  expect(all).not.toMatch(/aws-cdk-lib|node_modules\/yaml|client-bedrock/);
  expect(all).toContain('node_modules/jsonata');
  expect(startUp(files)).not.toContain('node_modules/jsonata');
  const clients = startUp(files).match(/(?<=from"|require\d*\(")@aws-sdk[^"]*/g);
  expect(new Set(clients)).toEqual(new Set(['@aws-sdk/client-dynamodb']));
});

test('a module is bundled once, and to the same bytes every time', () => {
  const bundler = new Bundler(manifest, root);
  expect(bundler.handlers('handlers.mjs')).toBe(bundler.handlers('handlers.mjs'));
  expect(filesOf(new Bundler(manifest, root).handlers('handlers.mjs'))).toEqual(
    filesOf(bundler.handlers('handlers.mjs')),
  );
});

test('a module that does not build is refused with its line', () => {
  const path = write('broken.ts', "export const make = 1;\nimport './missing';");
  expect(() => new Bundler(manifest, root).handlers('broken.ts')).toThrow(`${path}:2: Could not resolve "./missing"`);
});
