import { spawnSync } from 'node:child_process';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { TSC } from '../../scripts/build/tsc';

test('the compiler refuses the mistakes in types/typed.ts, and takes the released style of types/loose.ts', () => {
  const { status, stdout } = spawnSync(process.execPath, [TSC, '-p', join(__dirname, 'types')], { encoding: 'utf8' });
  expect({ status, stdout }).toEqual({ status: 0, stdout: '' });
});
