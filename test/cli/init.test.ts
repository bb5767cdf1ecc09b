import { existsSync, readFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { expect, test } from 'vitest';
import { command, scratchFolder } from '../spec/folder';

const { root, write } = scratchFolder();
const read = (path) => readFileSync(join(root, path), 'utf8');

test('a new project checks clean, runs, and points editors at a schema that is there', async () => {
  const { json } = await command('init', join(root, 'new'), '--name', 'pay-out', '--json');
  const saga = join(root, 'new', json.saga);
  expect((await command('check', saga, '--json')).json.diagnostics).toEqual([]);
  const input = `@${join(dirname(saga), 'input.json')}`;
  const run = await command('run', saga, '--input', input, '--state', join(root, 'state'), '--json');
  expect(run.json.outcome).toBe('committed');
  const [, schema] = /^# yaml-language-server: \$schema=(.*)/.exec(readFileSync(saga, 'utf8'));
  expect(existsSync(join(dirname(saga), schema))).toBe(true);
  expect(read('new/bin/app.ts')).toContain("new SagaStack(app, 'PayOut', { spec: 'sagas/pay-out/saga.yaml' })");
  expect(read('new/package.json')).not.toContain('undefined');
});

test('a second init changes nothing', async () => {
  await command('init', join(root, 'twice'));
  write('twice/sagas/order/handlers.ts', 'my work');
  const settings = read('twice/package.json');
  const { json } = await command('init', join(root, 'twice'), '--json');
  expect(json).toMatchObject({ created: [], added: { 'package.json': [], '.gitignore': [] } });
  expect({ handlers: read('twice/sagas/order/handlers.ts'), settings: read('twice/package.json') }).toEqual({
    handlers: 'my work',
    settings,
  });
});

test("a project's own versions, scripts, layout and ignores stay as they are", async () => {
  write('own/package.json', '{\r\n\t"scripts": { "test": "mine" },\r\n\t"dependencies": { "tsx": "4.0.0" }\r\n}\r\n');
  write('own/.gitignore', '/node_modules/');
  await command('init', join(root, 'own'));
  const settings = JSON.parse(read('own/package.json'));
  expect(settings).toMatchObject({ scripts: { test: 'mine' }, dependencies: { tsx: '4.0.0' } });
  expect(settings.devDependencies).not.toHaveProperty('tsx');
  expect(read('own/package.json')).toContain('\r\n\t"scripts"');
  expect(read('own/.gitignore')).toBe('/node_modules/\ncdk.out\n.saga\n');
});

test('an app made by cdk init gets a saga, a Jest test and the lines to add, and no second app', async () => {
  write('app/cdk.json', '{}');
  write('app/package.json', JSON.stringify({ dependencies: { 'cdk-saga': '*' }, devDependencies: { jest: '^30' } }));
  const { stdout } = await command('init', join(root, 'app'));
  expect(stdout).toContain("new Saga(this, 'Order', { spec: 'sagas/order/saga.yaml' });");
  expect(read('app/test/order.saga.test.ts')).not.toContain('vitest');
  expect(existsSync(join(root, 'app/bin'))).toBe(false);
});

test('a bad name or a broken package.json is refused before anything is written', async () => {
  write('broken/package.json', '{ "name": ');
  expect((await command('init', join(root, 'broken'))).stderr).toMatch(/package\.json is not JSON/);
  expect((await command('init', join(root, 'named'), '--name', '../up')).exitCode).toBe(2);
  expect({
    wroteInBroken: existsSync(join(root, 'broken/sagas')),
    wroteInNamed: existsSync(join(root, 'named')),
  }).toEqual({ wroteInBroken: false, wroteInNamed: false });
});
