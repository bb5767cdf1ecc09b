// Run in a project that `saga init` made: the commands that need more of the package than its code.
import assert from 'node:assert/strict';
import { execFileSync, spawn } from 'node:child_process';
import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { resolve } from 'node:path';

const CLI = resolve('node_modules/cdk-saga/dist/bin/saga.js');
const SAGA = 'sagas/order/saga.yaml';
const node = (...args) => execFileSync(process.execPath, args, { encoding: 'utf8' });

const listLoaded = `process.argv.splice(1, 0, 'saga');
  process.on('exit', () => console.log(Object.keys(require.cache).join()));
  require(${JSON.stringify(CLI)});`;
const loaded = node('-e', listLoaded, 'check', SAGA);
assert.match(loaded, /0 errors.*saga\.js/s);
assert.doesNotMatch(loaded, /aws-cdk-lib|@aws-sdk|@smithy/);

assert.match(node(CLI, 'graph', SAGA, '--format', 'svg'), /<svg/);
assert.ok(node(CLI, 'eval', '--list').split('\n').length > 3, 'The scenarios are listed.');
node(CLI, 'review', SAGA, '--budget', '50', '--out', 'review.html');
assert.match(readFileSync('review.html', 'utf8'), /<style>.+<\/style>/s);

const server = spawn(process.execPath, [CLI, 'console', '--no-open', '--port', '0', '--json'], {
  stdio: ['ignore', 'pipe', 'inherit'],
});
try {
  const [printed] = await Promise.race([once(server.stdout, 'data'), once(server, 'exit')]);
  const { url } = JSON.parse(printed);
  const assets = (await (await fetch(url)).text()).match(/\/assets\/[\w.-]+/g);
  assert.ok(assets.length >= 2, 'The page has a script and a style sheet.');
  for (const asset of assets) assert.equal((await fetch(new URL(asset, url))).status, 200);
} finally {
  server.kill();
}
