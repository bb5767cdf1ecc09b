import { fileURLToPath } from 'node:url';
import { defineConfig } from 'vitest/config';

const source = (path: string): string => fileURLToPath(new URL(path, import.meta.url));

/** These replace modules with planted bugs, or look at how the package's own functions are built. */
const ALONE = [
  'test/services/simulated.test.ts',
  'test/simulate/{find,planted-*}.test.ts',
  'test/constructs/bundle.test.ts',
];

/** These wait in real time, run into a limit, or search at length. */
const SLOW = 'test/**/*.slow.test.ts';
const SHARING = { isolate: false, setupFiles: 'test/support/shared-process.ts' };

export default defineConfig({
  resolve: {
    alias: [
      { find: /^cdk-saga$/, replacement: source('lib/index.ts') },
      { find: /^cdk-saga\/handler$/, replacement: source('lib/handler.ts') },
      { find: /^cdk-saga\/(mcp|runtime|testing)$/, replacement: source('lib/$1/index.ts') },
    ],
  },
  test: {
    projects: [
      { extends: true, test: { name: 'alone', include: ALONE } },
      {
        extends: true,
        test: { name: 'shared', include: ['{test,sagas}/**/*.test.ts'], exclude: [...ALONE, SLOW], ...SHARING },
      },
      { extends: true, test: { name: 'slow', include: [SLOW], ...SHARING } },
    ],
    globalSetup: 'test/support/temp-folder.ts',
    maxWorkers: '100%',
    testTimeout: 120_000,
    hookTimeout: 120_000,
    // Nothing in a test may reach AWS, whatever credentials the computer has.
    env: {
      AWS_ACCESS_KEY_ID: 'test',
      AWS_SECRET_ACCESS_KEY: 'test',
      AWS_SESSION_TOKEN: '',
      AWS_PROFILE: '',
      AWS_REGION: 'us-east-1',
      AWS_ENDPOINT_URL: 'http://127.0.0.1:1',
      AWS_EC2_METADATA_DISABLED: 'true',
      AWS_SDK_JS_NODE_VERSION_SUPPORT_WARNING_DISABLED: 'true',
      CDK_DISABLE_CLI_TELEMETRY: 'true',
      // It is half of a synth, and only warns. test/constructs/nag.slow.test.ts turns it on, and makes it fail.
      CDK_VALIDATION: 'false',
    },
  },
});
