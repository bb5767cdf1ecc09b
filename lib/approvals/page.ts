import { createHash } from 'node:crypto';
import { html, raw } from 'hono/html';
import { MAX_MESSAGE_CHARS } from '../contract/limits';
import { type Brief, fitted, type Option, type Room, type Row, type Section } from '../view/brief';
import { PAGE_STYLE } from './page-style';

export interface PageResponse {
  readonly status: number;
  readonly headers: Readonly<Record<string, string>>;
  readonly body: string;
}

export interface DecisionForm {
  readonly options: readonly Option[];
  /** Absent on a shared link, which asks for a name. */
  readonly approver?: string;
  /** `voting`: an approval would not complete the quorum. `voted`: this person's is in, and others are awaited. */
  readonly stage?: 'deciding' | 'voting' | 'voted';
  /** What was typed before a refusal, so that it is not lost. */
  readonly typed?: { readonly name: string; readonly comment: string };
}

export interface Page {
  readonly status: number;
  readonly tone: 'ask' | 'good' | 'bad' | 'over';
  readonly brief: Brief;
  readonly form?: DecisionForm;
}

export const MAX_NAME_CHARS = 100;
const ROOM: Room = { entries: 2000, chars: 20_000, hasColumns: true };
const STYLE_HASH = createHash('sha256').update(PAGE_STYLE).digest('base64');

/** The address holds the secret, so nothing may cache it, frame it or pass it on. */
const HEADERS = {
  'content-type': 'text/html; charset=utf-8',
  'content-security-policy': `default-src 'none'; style-src 'sha256-${STYLE_HASH}'; form-action 'self'; frame-ancestors 'none'; base-uri 'none'`,
  'referrer-policy': 'no-referrer',
  'cache-control': 'no-store',
  'x-content-type-options': 'nosniff',
  'x-frame-options': 'DENY',
  'x-robots-tag': 'noindex, nofollow',
  'cross-origin-opener-policy': 'same-origin',
} as const;

function rowList(rows: readonly Row[]): unknown {
  return rows.length > 0 && html`<dl>${rows.map(([label, value]) => html`<dt>${label}</dt><dd>${value}</dd>`)}</dl>`;
}

function sectionHtml({ heading, lines = [], items = [], rows = [], omitted, isWarning }: Section): unknown {
  return html`<section class="${isWarning ? 'warning' : ''}"><h2>${heading}</h2>${lines.map((line) => html`<p>${line}</p>`)}
${items.length > 0 && html`<ul>${items.map((item) => html`<li>${item}</li>`)}</ul>`}${rowList(rows)}
${omitted ? html`<p class="note">… and ${omitted} more. "saga show" has them all.</p>` : ''}</section>`;
}

/** The form's first button is disabled, so that the Enter key in a field presses no other. */
function formHtml({ options, approver, stage = 'deciding', typed }: DecisionForm): unknown {
  const name = html`<label>Your name <input name="name" value="${typed?.name}" maxlength="${MAX_NAME_CHARS}" autocomplete="name" required></label>`;
  const record = approver
    ? {
        deciding: `Your answer is recorded as ${approver}, and is final.`,
        voting: `Your answer is recorded as ${approver}. A rejection ends the request at once; an approval waits for the others.`,
        voted: `You approved as ${approver}, and need do no more. Until the others have approved, you can still reject, which ends the request.`,
      }[stage]
    : 'Your answer is final. This link is shared, so your name is recorded as unverified.';
  return html`<form method="post"><button disabled hidden></button>${approver ? '' : name}
<label>Comment <span>optional, kept in the audit log</span><textarea name="comment" rows="2" maxlength="${MAX_MESSAGE_CHARS}">${typed?.comment}</textarea></label>
<div class="choices">${options.map(({ choice, label }) => html`<button name="choice" value="${choice}">${label}</button>`)}</div>
<p class="note">${record}</p></form>`;
}

export function renderPage({ status, tone, brief: whole, form }: Page): PageResponse {
  const brief = fitted(whole, ROOM);
  const body = html`<!doctype html><html lang="en"><head><meta charset="utf-8">
<meta name="viewport" content="width=device-width,initial-scale=1"><title>${brief.title}</title>
<style>${raw(PAGE_STYLE)}</style></head><body><main class="${tone}">
<header><p class="topic">${brief.topic}</p><h1>${brief.title}</h1>${rowList(brief.about)}</header>
${brief.sections.map(sectionHtml)}${form && formHtml(form)}</main><footer>cdk-saga</footer></body></html>`;
  return { status, headers: HEADERS, body: String(body) };
}
