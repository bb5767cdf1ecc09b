/** Runs checks, prints each one's result, and counts them. */
export class Tally {
  passed = 0;
  failed = 0;

  /** A check may return a few words about what it covered. */
  async check(title: string, work: () => unknown): Promise<boolean> {
    const startMs = Date.now();
    const took = (): string => `(${Math.round((Date.now() - startMs) / 1000)}s)`;
    try {
      const note = await work();
      console.log(`ok    ${title}${typeof note === 'string' ? `: ${note}` : ''} ${took()}`);
      this.passed++;
      return true;
    } catch (error) {
      console.log(
        `FAIL  ${title} ${took()}\n${String(error.stack.replace(/\n.*\(node:internal.*/g, ''))
          .slice(0, 8000)
          .replace(/^/gm, '      ')}`,
      );
      this.failed++;
      return false;
    }
  }
}
