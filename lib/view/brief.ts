import { isObject, type Json } from '../contract/data/json';
import type { Choice, Outcome } from '../ledger/facts';

/** A closed run's outcome, or what an open one is doing. */
export type RunStatus = Outcome | 'waiting' | 'running';

export const MEANINGS: Record<RunStatus, string> = {
  committed: 'it went through',
  'rolled-back': 'no effect remains',
  mitigated: 'only declared effects remain',
  'needs-attention': 'effects may remain, and a person must act',
  waiting: 'it needs an answer',
  running: 'it has not closed yet',
};

export const UNNAMED_REQUESTER =
  'This gate excludes whoever asked for the run, but the start named nobody, so it cannot keep them from approving.';

export function meaningOf({ outcome, finished }: { readonly outcome: RunStatus; readonly finished?: object }): string {
  return finished ? "it halted, and was closed on a person's word" : MEANINGS[outcome];
}

export function quietSentence({ path, until }: { readonly path: string; readonly until: string }): string {
  return `It waits until ${until}, when no request of ${path} can still arrive. Only then is it known to be gone.`;
}

export type Row = readonly [label: string, value: string];

export interface Section {
  readonly heading: string;
  /** Paragraphs. */
  readonly lines?: readonly string[];
  readonly items?: readonly string[];
  readonly rows?: readonly Row[];
  /** How many items or rows were left out. */
  readonly omitted?: number;
  readonly isWarning?: boolean;
}

export function withContent(sections: readonly Section[]): Section[] {
  return sections.filter(({ lines = [], items = [], rows = [] }) => lines.length + items.length + rows.length > 0);
}

/** Those of the sentences that apply. */
export function said(...sentences: readonly unknown[]): string[] {
  return sentences.filter((sentence): sentence is string => typeof sentence === 'string' && sentence !== '');
}

export interface Option {
  readonly choice: Choice;
  readonly label: string;
}

/** All that a person is told, already masked. Mail, the page, Slack and the widget only lay it out. */
export interface Brief {
  /** What kind of message this is: "Approval needed". */
  readonly topic: string;
  readonly title: string;
  readonly about: readonly Row[];
  readonly sections: readonly Section[];
}

/** Controls, line breaks, and the marks that reorder or hide text: all that lets data pose as something else. */
const DECEPTIVE = /[\p{Cc}\p{Zl}\p{Zp}\p{Cs}\u061c\u200b\u200e\u200f\u202a-\u202e\u2066-\u2069\ufeff]/gu;

function cut(text: string, maxChars: number): string {
  return text.length > maxChars ? `${text.slice(0, maxChars - 1).replace(/\p{Cs}$/u, '')}…` : text;
}

/** One line in which every character can be seen. */
export function oneLine(text: string, maxChars: number = Number.POSITIVE_INFINITY): string {
  const line = text.replace(DECEPTIVE, (char) =>
    char === '\n' ? '\\n' : `\\u${char.charCodeAt(0).toString(16).padStart(4, '0')}`,
  );
  return cut(line, maxChars);
}

/** As `oneLine`, but line breaks stay. Only for a layout that keeps the text in a box of its own. */
export function inLines(text: string, maxChars: number = Number.POSITIVE_INFINITY): string {
  return cut(
    text
      .split(/\r?\n/)
      .map((line) => oneLine(line))
      .join('\n'),
    maxChars,
  );
}

/** A value as one row for each of its leaves: `lines[0].sku`. */
export function rowsOf(value: Json | undefined, label = ''): Row[] {
  if (value === undefined) return [];
  if (Array.isArray(value) && value.length > 0) return value.flatMap((item, at) => rowsOf(item, `${label}[${at}]`));
  if (isObject(value) && Object.keys(value).length > 0) {
    return Object.entries(value).flatMap(([key, part]) => rowsOf(part as Json, label ? `${label}.${key}` : key));
  }
  return [[label || 'value', typeof value === 'string' && value !== '' ? value : JSON.stringify(value)]];
}

export function formatTime(atMs: number): string {
  return `${new Date(atMs).toISOString().slice(0, 16).replace('T', ' ')} UTC`;
}

/** Every line is indented, and a value's further lines are marked, so that no data can pass for our own words. */
export function sectionLines({ lines = [], items = [], rows = [], omitted }: Section): string[] {
  return [
    ...lines,
    ...items.map((item) => `- ${item}`),
    ...rows.map(([label, value]) => `${label}: ${value.replaceAll('\n', '\n    | ')}`),
    ...(omitted ? [`… and ${omitted} more`] : []),
  ].map((line) => `  ${line}`);
}

export interface Room {
  /** Items or rows in a section. */
  readonly entries: number;
  readonly chars: number;
  /** A row's value has a column or a margin of its own, where a line break cannot pose as another row. */
  readonly hasColumns?: boolean;
}

/** The brief cut to what a medium can carry, each text on one line. Every layout starts with this. */
export function fitted(brief: Brief, { entries, chars, hasColumns }: Room): Brief {
  // Prose flows on. Only data must show exactly where its breaks are.
  const line = (text: string): string => oneLine(text.trimEnd().replace(/(\r?\n)+/g, ' '), chars);
  const row = ([label, value]: Row): Row => [
    oneLine(label, Math.min(chars, 120)),
    hasColumns ? inLines(value, chars) : oneLine(value, chars),
  ];
  const sections = brief.sections.map((section): Section => {
    const { lines = [], items = [], rows = [] } = section;
    return {
      ...section,
      heading: line(section.heading),
      lines: lines.slice(0, entries).map(line),
      items: items.slice(0, entries).map(line),
      rows: rows.slice(0, entries).map(row),
      omitted: [lines, items, rows].reduce((sum, list) => sum + Math.max(0, list.length - entries), 0),
    };
  });
  return { topic: brief.topic, title: line(brief.title), about: brief.about.map(row), sections };
}
