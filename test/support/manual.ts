import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';

export const REPOSITORY = join(__dirname, '..', '..');
export const PAGES = [
  'README.md',
  'CONTRIBUTING.md',
  ...readdirSync(join(REPOSITORY, 'docs')).flatMap((name) => (name.endsWith('.md') ? `docs/${name}` : [])),
];
export const FENCED = /^( *)```(\w*)\n(.*?)^\1```/gms;

export const read = (page) => readFileSync(join(REPOSITORY, page), 'utf8');
export const blocksOf = (page) => [...read(page).matchAll(FENCED)].map(([, , language, text]) => ({ language, text }));
export const proseOf = (page) => read(page).replace(FENCED, '');

/** The links that stay within the package. `path` is relative to the page, and empty for the page itself. */
export function linksOf(page) {
  const links = proseOf(page)
    .replace(/`[^`]*`/g, '')
    .matchAll(/\]\((?!\w+:)([^)#]*)(?:#([^)]*))?\)/g);
  return [...links].map(([link, path, anchor]) => ({ link, path, anchor }));
}
