import { once } from 'node:events';
import { existsSync, openSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { runProgram, startChild } from './children';

/** The patches in ../server reach into this version's internals. */
export const MOTO_VERSION = '5.1.22';
export const ROOT = join(__dirname, '../../..');

const PACKAGES = [
  'nodejs=24',
  'python=3.12',
  `moto=${MOTO_VERSION}`,
  'flask',
  'flask-cors',
  'antlr4-python3-runtime',
  'jsonpath-ng',
];
const PREFIX = join(ROOT, '.cache', `moto-${MOTO_VERSION}`);
/** The version that the functions are deployed for. */
export const LAMBDA_NODE = join(PREFIX, 'bin', 'node');
export const PYTHON = join(PREFIX, 'bin', 'python');

export async function installMoto(): Promise<void> {
  // Written last, so that an install that was cut short is made again.
  const receipt = join(PREFIX, 'installed.txt');
  if (existsSync(receipt) && readFileSync(receipt, 'utf8') === PACKAGES.join(' ')) return;
  await runProgram('micromamba', ['--version']).catch(() => {
    throw new Error(
      'This test installs moto from conda-forge with micromamba, which is not on the PATH. ' +
        'Install it (https://mamba.readthedocs.io), then run the test again.',
    );
  });
  console.log(`Installing moto ${MOTO_VERSION} from conda-forge into .cache`);
  rmSync(PREFIX, { recursive: true, force: true });
  await runProgram('micromamba', [
    'create',
    '-y',
    '-p',
    PREFIX,
    '--override-channels',
    '-c',
    'conda-forge',
    ...PACKAGES,
  ]);
  writeFileSync(receipt, PACKAGES.join(' '));
}

/** Starts moto, and gives its URL. */
export async function startMoto(env: NodeJS.ProcessEnv, logFile: string): Promise<string> {
  const server = startChild(PYTHON, [join(__dirname, '../server/main.py')], {
    env: { ...env, PYTHONPYCACHEPREFIX: join(PREFIX, 'bytecode') },
    stdio: ['pipe', 'pipe', openSync(logFile, 'a')],
  });
  const ended = once(server, 'exit').then(() => {
    throw new Error(`moto did not start:\n${readFileSync(logFile, 'utf8')}`);
  });
  const [port] = await Promise.race([once(server.stdout, 'data'), ended]);
  return `http://127.0.0.1:${Number.parseInt(port, 10)}`;
}
