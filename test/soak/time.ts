import timers from 'node:timers/promises';

let elapsedMs = 0;

export const now = (): number => elapsedMs;

export function pass(ms: number): void {
  elapsedMs += ms;
}

/**
 * A local run waits in real time while a request may be in flight. This replaces the process's clock, for the command
 * line and the service alike, with one that such a wait moves at once.
 */
export function takeOverTime(): void {
  performance.now = () => (elapsedMs += 0.002);
  timers.setTimeout = (async (ms) => pass(ms)) as typeof timers.setTimeout;
}
