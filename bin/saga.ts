#!/usr/bin/env node
import { main } from '../lib/cli/main';

// The AWS SDK's notice about its own future releases is nothing that a command's user can act on.
process.env.AWS_SDK_JS_NODE_VERSION_SUPPORT_WARNING_DISABLED ??= 'true';

// A reader that has had enough, as `head` has, is no error.
process.stdout.on('error', (error: NodeJS.ErrnoException) => {
  if (error.code !== 'EPIPE') throw error;
});

main(process.argv.slice(2)).then((exitCode) => {
  process.exitCode = exitCode;
});
