import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { html, raw } from 'hono/html';
import { counted } from '../../contract/data/counted';
import { toSvg } from '../../graph';
import type { JudgedFinding } from '../gate';
import type { Review, Reviewed } from '../review';
import { type Block, bylineOf, sectionsOf, signOffText, standingOf } from './document';

/** The `html` tag escapes every value that is not itself markup. */
type Markup = ReturnType<typeof html>;

function tag(word: string): Markup {
  return html`<span class="tag ${word}">${word}</span>`;
}

function paragraph(text: string | undefined, kind = ''): Markup | undefined {
  return text ? html`<p class="${kind}">${text}</p>` : undefined;
}

function findingOf(finding: JudgedFinding): Markup {
  const { id, priority, source, status, blocks, location, description, recommendation, cites } = finding;
  return html`<section class="finding ${blocks ? 'blocks' : ''}">
<header>${tag(priority)} <code>${id}</code> ${tag(source)} ${tag(status)} <span class="muted">${location.file}:${location.line}</span></header>
${[paragraph(description), paragraph(recommendation, 'muted'), paragraph(cites && `Cites ${cites.join(', ')}.`, 'muted'), paragraph(standingOf(finding))]}
</section>`;
}

function blockOf(block: Block): Markup {
  if (block.is === 'text') return html`<p>${block.label && html`<b>${block.label}.</b> `}${block.text}</p>`;
  const open = block.isDetail ? '' : 'open';
  if (block.is === 'code')
    return html`<details ${open}><summary>${block.title}</summary><pre>${block.text}</pre></details>`;
  const rows = block.rows.map(
    ({ cells, source }) => html`<tr>${cells.map((cell) => html`<td>${cell}</td>`)}<td>${tag(source)}</td></tr>`,
  );
  return html`<details ${open}><summary>${block.title} <span class="muted">${rows.length}</span></summary><div class="scroll"><table>
<thead><tr>${[...block.columns, 'Source'].map((column) => html`<th scope="col">${column}</th>`)}</tr></thead>
<tbody>${rows}</tbody></table></div></details>`;
}

function verdictOf({ passed }: Review): string {
  return passed ? 'passed' : 'blocked';
}

function articleOf({ review, manifest }: Reviewed, index: number): Markup {
  const { saga, passed, blockers, findings } = review;
  const summary = passed ? `Passed. ${counted(findings.length, 'finding')}, and nothing blocks.` : 'Blocked.';
  return html`<article id="saga-${index}">
<h1>Review of ${saga}</h1>
<p class="muted">${bylineOf(review)}</p>
<div class="verdict ${verdictOf(review)}"><p><b>${summary}</b></p>${[...blockers, signOffText(review.signOff)].map((line) => paragraph(line))}</div>
${findings.length > 0 ? html`<h2>Findings</h2>${findings.map(findingOf)}` : ''}
${manifest && html`<h2>Diagram</h2><figure>${raw(toSvg(manifest))}</figure>`}
${sectionsOf(review).map(({ title, blocks }) => html`<h2>${title}</h2>${blocks.map(blockOf)}`)}
</article>`;
}

/** One page that needs no other file, no script and no network. */
export function toHtml(reviews: readonly Reviewed[]): string {
  const links = reviews.map(
    ({ review }, index) => html`<span><a href="#saga-${index}">${review.saga}</a> ${tag(verdictOf(review))}</span>`,
  );
  return String(html`<!doctype html>
<html lang="en"><head><meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">
<title>Review of ${reviews.map(({ review }) => review.saga).join(', ')}</title>
<style>${raw(readFileSync(join(__dirname, 'report.css'), 'utf8'))}</style></head>
<body><main>${reviews.length > 1 ? html`<nav>${links}</nav>` : ''}${reviews.map(articleOf)}</main></body></html>`);
}
