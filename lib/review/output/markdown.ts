import { toMermaid } from '../../graph';
import type { JudgedFinding } from '../gate';
import type { Reviewed } from '../review';
import { type Block, bylineOf, sectionsOf, signOffText, standingOf } from './document';

/** GitHub refuses a comment of more than 65,536 characters. */
const MAX_COMMENT_CHARS = 65_000;
const SHORTENED = '\n\n_Shortened to fit a comment. The HTML and JSON reports have everything._';

/** Text stays text: it cannot make a link, an image, a tag or a table cell, nor mention anyone. */
function inline(text: string): string {
  return text
    .replace(/[\s\p{Cc}\u202a-\u202e\u2066-\u2069]+/gu, ' ')
    .replace(/[\\`*_[\]|~#$]/g, '\\$&')
    .replace(/&/g, '&amp;')
    .replace(/</g, '&lt;')
    .replace(/>/g, '&gt;')
    .replace(/(?<!\w)@|:(?=\/\/)|(?<=www)\./gi, '$&<!-- -->');
}

function fenced(text: string, language = ''): string {
  const longest = (text.match(/`+/g) ?? []).reduce((most, run) => Math.max(most, run.length), 2);
  const fence = '`'.repeat(longest + 1);
  return `${fence}${language}\n${text}\n${fence}`;
}

function grid(columns: readonly string[], rows: readonly (readonly string[])[]): string {
  return [columns, columns.map(() => '---'), ...rows].map((cells) => `| ${cells.join(' | ')} |`).join('\n');
}

function folded(title: string, body: string): string {
  return `<details><summary>${title}</summary>\n\n${body}\n\n</details>`;
}

function blockOf(block: Block): string {
  if (block.is === 'text') return `${block.label ? `**${block.label}.** ` : ''}${inline(block.text)}`;
  if (block.is === 'code') return folded(block.title, fenced(block.text));
  const rows = block.rows.map(({ cells, source }) => [...cells.map(inline), source]);
  return folded(`${block.title} (${rows.length})`, grid([...block.columns, 'Source'], rows));
}

function findingRow(finding: JudgedFinding): string[] {
  const { priority, id, description, recommendation, source, blocks, status, location, cites } = finding;
  const lines = [description, recommendation, cites && `Cites ${cites.join(', ')}.`, standingOf(finding)].flatMap(
    (line) => (line ? inline(line) : []),
  );
  const place = `${inline(id)}<br>${inline(`${location.file}:${location.line}`)}`;
  return [
    blocks ? `**${priority}**` : priority,
    place,
    lines.join('<br>'),
    source,
    blocks ? `**${status}, blocks**` : status,
  ];
}

function reportOf({ review, manifest }: Reviewed, depth: 'full' | 'findings'): string {
  const signed = signOffText(review.signOff);
  const head = [
    `## Review of ${inline(review.saga)}: ${review.passed ? 'passed' : 'blocked'}`,
    inline(bylineOf(review)),
    ...(review.passed ? [] : [review.blockers.map((blocker) => `- ${inline(blocker)}`).join('\n')]),
    ...(signed ? [inline(signed)] : []),
    review.findings.length > 0
      ? grid(['Priority', 'Finding', 'What and how to mend it', 'Source', 'Status'], review.findings.map(findingRow))
      : 'No findings.',
  ];
  if (depth === 'findings') return head.join('\n\n');
  const diagram = manifest ? [folded('Diagram', fenced(toMermaid(manifest), 'mermaid'))] : [];
  const sections = sectionsOf(review).flatMap(({ title, blocks }) => [`### ${inline(title)}`, ...blocks.map(blockOf)]);
  return [...head, ...diagram, ...sections].join('\n\n');
}

/** One comment for a pull request. */
export function toMarkdown(reviews: readonly Reviewed[]): string {
  const full = reviews.map((each) => reportOf(each, 'full')).join('\n\n');
  if (full.length <= MAX_COMMENT_CHARS) return full;
  const blockedFirst = reviews.toSorted((a, b) => Number(a.review.passed) - Number(b.review.passed));
  const short = blockedFirst.map((each) => reportOf(each, 'findings')).join('\n\n');
  return short.slice(0, `${short}\n`.lastIndexOf('\n', MAX_COMMENT_CHARS)) + SHORTENED;
}
