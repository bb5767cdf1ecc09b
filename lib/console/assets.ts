import { readFile } from 'node:fs/promises';
import { join } from 'node:path';
import { buildPage, PAGE_FILE, type PageCode } from './build-page';

export interface Asset {
  readonly type: string;
  readonly text: string;
}

export const SHELL = `<!doctype html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>Saga console</title>
<link rel="icon" href="/assets/icon.svg">
<link rel="stylesheet" href="/assets/main.css">
<script type="module" src="/assets/main.js"></script>
</head>
<body><noscript>The console needs JavaScript. "saga approvals" and "saga show" tell the same in a terminal.</noscript></body>
</html>`;

const ICON = `<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 24 24"><rect width="24" height="24" rx="6" fill="#6440c2"/>
<path d="M10 6 6 10l4 4M6 10h8a4 4 0 0 1 0 8h-3" fill="none" stroke="#fff" stroke-width="2" stroke-linecap="round" stroke-linejoin="round"/></svg>`;

/** The page's script, styles and icon by file name. */
export async function loadAssets(): Promise<Map<string, Asset>> {
  // A checkout runs from source, and has no built page.
  const { script, styles }: PageCode = __filename.endsWith('.ts')
    ? await buildPage()
    : JSON.parse(await readFile(join(__dirname, PAGE_FILE), 'utf8'));
  return new Map([
    ['main.js', { type: 'text/javascript; charset=utf-8', text: script }],
    ['main.css', { type: 'text/css; charset=utf-8', text: styles }],
    ['icon.svg', { type: 'image/svg+xml', text: ICON }],
  ]);
}
