import { spawnSync } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, it } from 'vitest';

/** In a process of its own, because the soak takes over the clock. */
function soak(...args) {
  const command = ['-r', './scripts/from-source.cjs', 'test/soak/run.ts', ...args];
  const { status, stdout } = spawnSync(process.execPath, command, { cwd: join(__dirname, '../..'), encoding: 'utf8' });
  return { status, stdout };
}

describe('the soak', () => {
  it('reports a service whose undo removes nothing', () => {
    expect(soak('--count', '5', '--lie', 'undo-removes-nothing')).toMatchObject({
      status: 1,
      stdout: expect.stringContaining('breaks "a clean rollback leaves nothing"'),
    });
  });

  it.each(['service', 'server', 'generate', 'dice', 'time'])('keeps %s.ts free of the product', (name) => {
    expect(readFileSync(join(__dirname, `${name}.ts`), 'utf8')).not.toMatch(/from '(\.\.|cdk-saga)/);
  });
});
