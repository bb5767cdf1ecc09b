import { copyFileSync, mkdtempSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { onTestFinished } from 'vitest';
import { main } from '../../lib/cli/main';
import { Output } from '../../lib/cli/output';

/** Runs the command line in this process. */
export async function saga(...args) {
  const printed = { stdout: '', stderr: '' };
  const stream = (name) => ({ isTTY: false, write: (text) => (printed[name] += text) });
  const isJson = args.includes('--json');
  const exit = await main(args, new Output(isJson, stream('stdout'), stream('stderr')));
  return { ...(isJson && JSON.parse(printed.stdout)), ...printed, exit };
}

/** A folder with a saga, its handlers and its local state, for the length of one test. */
export function project(yaml) {
  const folder = mkdtempSync(join(tmpdir(), 'saga-cli-'));
  onTestFinished(() => rmSync(folder, { recursive: true }));
  copyFileSync(join(__dirname, 'handlers.mjs'), join(folder, 'handlers.mjs'));
  const write = (name, text) => {
    writeFileSync(join(folder, name), text);
    return join(folder, name);
  };
  const writeSaga = (name, body) =>
    write(name, `saga: trial\nhandlers: ./handlers.mjs\nkey: "{% $input.id %}"\n${body}`);
  const file = writeSaga('saga.yaml', yaml);
  const state = join(folder, 'state');
  const ledger = (...args) => saga(...args, '--state', state);
  return {
    file,
    write,
    writeSaga,
    ledger,
    run: (input = {}, ...flags) =>
      ledger('run', file, '--input', JSON.stringify({ id: 'r1', ...input }), '--json', ...flags),
    stateText: () =>
      readdirSync(state, { recursive: true, withFileTypes: true })
        .filter((entry) => entry.isFile())
        .map((entry) => readFileSync(join(entry.parentPath, entry.name), 'utf8'))
        .join('\n'),
  };
}
