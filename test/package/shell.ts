import { spawnSync } from 'node:child_process';
import { join } from 'node:path';

export const REPOSITORY = join(__dirname, '..', '..');

/** As in a user's terminal: nothing of this checkout is on the path, and nothing can reach AWS. */
const ENVIRONMENT = {
  ...Object.fromEntries(
    Object.entries(process.env).filter(
      ([name]) => !/^(npm_(package|lifecycle|config_local_prefix)|TSX_|NODE_PATH)/.test(name),
    ),
  ),
  PATH: process.env.PATH?.split(':')
    .filter((folder) => !folder.endsWith('node_modules/.bin'))
    .join(':'),
  AWS_ACCESS_KEY_ID: 'test',
  AWS_SECRET_ACCESS_KEY: 'test',
  AWS_SESSION_TOKEN: '',
  AWS_REGION: 'us-east-1',
  AWS_ENDPOINT_URL: 'http://127.0.0.1:1',
  AWS_EC2_METADATA_DISABLED: 'true',
  CDK_DISABLE_CLI_TELEMETRY: 'true',
  NO_COLOR: '1',
  npm_config_audit: 'false',
  npm_config_fund: 'false',
  npm_config_update_notifier: 'false',
  npm_config_prefer_offline: 'true',
};

export interface Printed {
  readonly stdout: string;
  readonly stderr: string;
}

/** Runs a program, and throws with all that it printed unless it succeeds. */
export function run(cwd: string, program: string, ...args: string[]): Printed {
  const line = [program, ...args].join(' ');
  const options = { cwd, env: ENVIRONMENT, encoding: 'utf8', maxBuffer: 1 << 26, timeout: 900_000 } as const;
  console.error(`  ${line.slice(0, 110).split('\n')[0]}`);
  const { status, error, stdout, stderr } = spawnSync(program, args, options);
  if (status !== 0) throw new Error(`"${line}" in ${cwd} ended with ${error ?? status}.\n${stdout}\n${stderr}`);
  return { stdout, stderr };
}

/** Runs a tool that the project has installed, and fetches none. */
export function npx(cwd: string, ...args: string[]): Printed {
  return run(cwd, 'npx', '--no', '--', ...args);
}
