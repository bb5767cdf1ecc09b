import { execFileSync } from 'node:child_process';

export function median(values: readonly number[]): number {
  return values.toSorted((a, b) => a - b)[Math.floor(values.length / 2)] as number;
}

export function node(cwd: string, args: readonly string[], env: Record<string, string> = {}): string {
  const quiet = { AWS_REGION: 'us-east-1', AWS_SDK_JS_NODE_VERSION_SUPPORT_WARNING_DISABLED: 'true' };
  const environment = { PATH: process.env.PATH, HOME: process.env.HOME, ...quiet, ...env };
  return execFileSync(process.execPath, args, { cwd, env: environment, encoding: 'utf8', stdio: 'pipe' });
}

export function wallMs(work: () => unknown): number {
  const start = performance.now();
  work();
  return performance.now() - start;
}

/** The median of each measure. They take turns, so that a busy moment slows them alike. */
export function inTurns<const Measures extends readonly (() => number)[]>(
  rounds: number,
  ...measures: Measures
): { [At in keyof Measures]: number } {
  const results = Array.from({ length: rounds }, () => measures.map((measure) => measure()));
  return measures.map((_, at) => median(results.map((round) => round[at] as number))) as never;
}
