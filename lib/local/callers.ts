/** What loads TypeScript has pipes, threads and timers of its own, which are no handler's doing. */
const LOADER = /[\\/]node_modules[\\/](tsx|esbuild)[\\/]/;

/** The lines of the stack from the caller of `callee` outwards. */
export function callersOf(callee: (...args: never[]) => unknown): string[] {
  const trace = { stack: '' };
  const { stackTraceLimit } = Error;
  Error.stackTraceLimit = 20;
  Error.captureStackTrace(trace, callee);
  Error.stackTraceLimit = stackTraceLimit;
  return String(trace.stack).split('\n').slice(1);
}

export function isNodes(frame: string): boolean {
  return /[ (]node:|<anonymous>\)?$/.test(frame);
}

export function isLoaders(frames: readonly string[]): boolean {
  return LOADER.test(frames.find((frame) => !isNodes(frame) && !/[\\/]thread-reach\./.test(frame)) ?? '');
}
