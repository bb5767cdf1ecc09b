import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { afterAll } from 'vitest';
import { main } from '../../lib/cli/main';
import { Output } from '../../lib/cli/output';
import { tryCompile } from '../../lib/compile/compile';

/** A scratch folder with a module of handlers. Its name has a space and an accent, as people's folders do. */
export function scratchFolder() {
  const root = mkdtempSync(join(tmpdir(), 'saga café '));
  afterAll(() => rmSync(root, { recursive: true, force: true }));
  const write = (name, content) => {
    mkdirSync(dirname(join(root, name)), { recursive: true });
    writeFileSync(join(root, name), content);
    return join(root, name);
  };
  write('handlers.mjs', 'export const make = (input) => input, unmake = () => {}, look = () => true;');
  /** A saga's errors and warnings, and its manifest if it compiles. */
  const check = (content, name = 'saga.yaml') => {
    const { saga, diagnostics } = tryCompile(write(name, content));
    return { manifest: saga?.manifest, problems: diagnostics.filter(({ severity }) => severity !== 'info') };
  };
  return { root, write, check };
}

/** Runs a command in this process. */
export async function command(...args) {
  const written = { stdout: '', stderr: '' };
  const stream = (name) => ({
    isTTY: false,
    write: (text) => {
      written[name] += text;
      return true;
    },
  });
  const exitCode = await main(args, new Output(args.includes('--json'), stream('stdout'), stream('stderr')));
  return { ...written, exitCode, json: args.includes('--json') ? JSON.parse(written.stdout) : undefined };
}
