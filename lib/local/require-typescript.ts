import Module from 'node:module';
import { lexModule } from '../spec/lexer';

interface Compiling {
  _compile(code: string, filename: string, ...rest: unknown[]): unknown;
}

const TYPESCRIPT = /\.[cm]?tsx?$/;
/** A relative path that may mean a TypeScript file. */
const OWN_MODULE = /^\.\.?\/(?!.*\.(?:mjs|cjs|json)$)/;

/** `import()` would need a loader thread to read TypeScript, so where it names a module of the project it is a `require`. */
function withLazyRequires(code: string): string {
  if (!code.includes('import(')) return code;
  const lazy = lexModule(code)[0].filter(({ d, n }) => d >= 0 && OWN_MODULE.test(n ?? ''));
  return lazy.reduceRight(
    (text, { ss, se, n }) => `${text.slice(0, ss)}(async () => require(${JSON.stringify(n)}))()${text.slice(se)}`,
    code,
  );
}

let isRegistered = false;

/** Lets `require` load TypeScript, in this thread. Node's hooks for ES modules run in another, and can hang on Node 20. */
export function requireTypeScript(): void {
  if (isRegistered) return;
  isRegistered = true;
  require('tsx/cjs/api').register();
  const prototype = Module.prototype as unknown as Compiling;
  const compile = prototype._compile;
  prototype._compile = function (code, filename, ...rest) {
    return compile.call(this, TYPESCRIPT.test(filename) ? withLazyRequires(code) : code, filename, ...rest);
  };
}
