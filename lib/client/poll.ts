import { setTimeout as pause } from 'node:timers/promises';

/** Asks again, ever more slowly, until there is an answer or the time is up. */
export async function poll<T>(ask: () => Promise<T | undefined>, timeoutMs: number): Promise<T | undefined> {
  const endMs = Date.now() + timeoutMs;
  for (let delayMs = 100; ; delayMs = Math.min(delayMs * 1.5, 2000)) {
    const answer = await ask();
    if (answer !== undefined || Date.now() >= endMs) return answer;
    await pause(Math.min(delayMs, Math.max(0, endMs - Date.now())));
  }
}
