import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { command, scratchFolder } from '../spec/folder';

const { root, write } = scratchFolder();

describe.each(['commonjs', 'module'])('in a project of type %s', (type) => {
  write(`${type}/package.json`, JSON.stringify({ type }));
  write(`${type}/answer.ts`, 'export const answer: number = 42;');
  write(`${type}/node_modules/modern/package.json`, '{ "type": "module", "exports": { "import": "./index.js" } }');
  write(`${type}/node_modules/modern/index.js`, 'export const answer = 42;');
  const ts = type === 'module' ? 'ts' : 'mts';

  test.each([
    ['imports TypeScript', 'a.ts', "import { answer } from './answer.js';\nexport const look = () => answer;"],
    ['imports it lazily', 'b.ts', "export const look = async () => (await import('./answer.js')).answer;"],
    ['awaits at the top level', `c.${ts}`, 'const answer: number = await 42;\nexport const look = () => answer;'],
    [
      'uses a package that is only ESM',
      `d.${ts}`,
      "import { answer } from 'modern';\nexport const look = () => answer;",
    ],
    ['is plain JavaScript', 'e.js', type === 'module' ? 'export const look = () => 42;' : 'exports.look = () => 42;'],
  ])('a module of handlers that %s runs', async (_title, name, source) => {
    write(`${type}/${name}`, source);
    const saga = `saga: s\nhandlers: ./${name}\noutput: "{% $steps.a %}"\nsteps: [{ id: a, do: look, readOnly: true }]`;
    const { json } = await command('run', write(`${type}/saga.yaml`, saga), '--state', join(root, 'state'), '--json');
    expect(json).toMatchObject({ outcome: 'committed', output: 42 });
  });
});
