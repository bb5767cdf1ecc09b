// node -r ./scripts/from-source.cjs FILE.ts runs this repository's TypeScript, with "cdk-saga" meaning lib/ and not dist/.
process.env.TSX_TSCONFIG_PATH ??= require.resolve('../tsconfig.json');
const unregister = require('tsx/cjs/api').register();
const { requireTypeScript } = require('../lib/local/require-typescript.ts');
unregister();
requireTypeScript();
