import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { digest } from '../contract/data/keys';
import { packagePath } from '../contract/package-path';

export interface Prompt {
  readonly text: string;
  /** Changes whenever the template does. */
  readonly version: string;
}

/** Recorded data as JSON that cannot close the tag around it. */
export function asData(value: unknown): string {
  return JSON.stringify(value ?? null, null, 1).replaceAll('<', '\\u003c');
}

/** Fills a template's `{{name}}` places in one pass, so nothing in a value is ever expanded. */
export function renderPrompt(name: string, values: Readonly<Record<string, unknown>>): Prompt {
  const template = readFileSync(join(packagePath('prompts'), `${name}.md`), 'utf8').replaceAll('\r\n', '\n');
  const text = template.replace(/\{\{(\w+)\}\}/g, (_place, key: string) => {
    if (!Object.hasOwn(values, key)) throw new Error(`The prompt ${name} has no value for {{${key}}}.`);
    return asData(values[key]);
  });
  return { text, version: `${name}@${digest(template).slice(0, 8)}` };
}
