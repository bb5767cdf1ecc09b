// Runs before each file of tests that share a process, and so share what it has loaded and compiled.
import { cpSync } from 'node:fs';
import { afterAll, vi } from 'vitest';
import { FunctionBuilder } from '../../lib/bundle/deployed';
import { scratchFolder } from '../../lib/bundle/scratch';

const BUILT = Symbol.for('entries that the tests have built');

// The package's own functions come out the same for every saga, and building them is most of a synth.
if (!(BUILT in FunctionBuilder)) {
  const folders = new Map();
  const { entry } = FunctionBuilder.prototype;
  FunctionBuilder[BUILT] = folders;
  FunctionBuilder.prototype.entry = function (name, outdir) {
    const id = JSON.stringify([name, this.options]);
    if (!folders.has(id)) {
      const folder = scratchFolder();
      entry.call(this, name, folder);
      folders.set(id, folder);
    }
    cpSync(folders.get(id), outdir, { recursive: true });
  };
}

const environment = { ...process.env };
afterAll(() => {
  vi.unstubAllEnvs();
  vi.restoreAllMocks();
  vi.useRealTimers();
  for (const name of Object.keys(process.env)) if (!(name in environment)) delete process.env[name];
  Object.assign(process.env, environment);
});
