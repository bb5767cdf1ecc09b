// Run in a project that `saga init` made: the commands that need more of the package than its code.
import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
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
