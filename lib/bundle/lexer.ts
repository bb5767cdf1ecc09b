import type * as Lexer from 'es-module-lexer';

/** A module's imports and exports. Throws if its brackets or quotes do not pair up. */
export function lexModule(source: string): ReturnType<typeof Lexer.parse> {
  // Loading it compiles WebAssembly, so that waits until it is needed.
  const { initSync, parse } = require('es-module-lexer') as typeof Lexer;
  initSync();
  return parse(source);
}
