#!/usr/bin/env node
import { main } from '../lib/cli/main';

// A reader that has had enough, as `head` has, is no error.
process.stdout.on('error', (error: NodeJS.ErrnoException) => {
  if (error.code !== 'EPIPE') throw error;
});

main(process.argv.slice(2)).then((exitCode) => {
  process.exitCode = exitCode;
});
