#!/usr/bin/env node
import { main } from '../lib/cli/main';
import { ignoreClosedPipe } from '../lib/cli/output';

// The AWS SDK's notice about its own future releases is nothing that a command's user can act on.
process.env.AWS_SDK_JS_NODE_VERSION_SUPPORT_WARNING_DISABLED ??= 'true';

ignoreClosedPipe();

main(process.argv.slice(2)).then((exitCode) => {
  process.exitCode = exitCode;
});
