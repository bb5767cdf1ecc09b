import { defineConfig } from 'vitest/config';
import usual from '../../vitest.config.mjs';

export default defineConfig({
  ...usual,
  test: { ...usual.test, projects: undefined, testTimeout: 300_000, include: ['test/console/*.browser.ts'] },
});
