#!/usr/bin/env node
// The installed `saga`. Compiling the command line's code takes a third of a check, so V8's compiled code is kept beside
// it, where only those can write who could change the code itself. From Node 22 on, module.enableCompileCache does this.
import { readFileSync, renameSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { Script } from 'node:vm';

/** Filled in by the build. Its name holds its hash, because V8 tells sources apart only by their length. */
declare const BUNDLE: string;

const filename = join(__dirname, BUNDLE);
const cache = `${filename}.${process.version}-${process.arch}.cache`;

function unlessRefused<T>(work: () => T): T | undefined {
  try {
    return work();
  } catch {
    // With no cache, or a folder that cannot be written, a command is only slower.
    return undefined;
  }
}

const cachedData = unlessRefused(() => readFileSync(cache));
const source = `(function (require, __filename, __dirname) {${readFileSync(filename, 'utf8')}\n})`;
const script = new Script(source, { filename, cachedData });

// The cache holds the functions that have run, so it is taken from a check that went all the way.
if (process.argv[2] === 'check' && (!cachedData || script.cachedDataRejected)) {
  process.once('exit', (exitCode) =>
    unlessRefused(() => {
      if (exitCode !== 0) return;
      const draft = `${cache}.${process.pid}`;
      writeFileSync(draft, script.createCachedData(), { flush: true });
      renameSync(draft, cache);
    }),
  );
}

script.runInThisContext()(require, filename, __dirname);
