import { html } from 'hono/html';
import { type Brief, fitted, oneLine, type Room, type Row, type Section, sectionLines } from '../view/brief';
import { showCommand } from '../view/commands';
import type { Channel, Message } from './notifier';

export interface Mail {
  readonly subject: string;
  readonly text: string;
  readonly html: string;
}

/** Keeps a mail readable, and far within the 256 KiB of an SNS message. The page has the rest. */
const ROOM: Room = { entries: 25, chars: 400, hasColumns: true };
const SUBJECT_CHARS = 99;

function subjectOf({ notice }: Message): string {
  const run = notice.kind === 'digest' ? '' : ` (${notice.name ?? notice.run})`;
  return oneLine(notice.subject + run, SUBJECT_CHARS);
}

function commandLabel({ digest }: Message): string {
  return digest ? 'What still waits:' : 'The whole run:';
}

function footnotes({ link, notice, digest }: Message): string[] {
  if (digest)
    return [
      'While notices keep coming, they are gathered into digests. Some of these runs may have been seen to since.',
    ];
  if (!link) return notice.gate ? ['An operator decides with "saga approve", "saga reject" or "saga console".'] : [];
  const whose = link.isPersonal
    ? 'The link is yours alone: whoever has it decides in your name, so do not forward this mail.'
    : 'Everyone who got this mail has the same link, and whoever has it can decide, so do not forward it.';
  return [`Opening the link decides nothing. ${whose}`];
}

function textOf(message: Message, brief: Brief): string {
  const { link, dashboardUrl } = message;
  const blocks = [
    [brief.title],
    sectionLines({ heading: '', rows: brief.about }),
    link ? ['Review and decide:', link.url, ...(link.caveat ? [link.caveat] : [])] : [],
    ...brief.sections.map((section) => [section.heading, ...sectionLines(section)]),
    [commandLabel(message), `  ${showCommand(message)}`, ...(dashboardUrl ? [`  ${dashboardUrl}`] : [])],
    footnotes(message),
  ];
  return `${blocks
    .filter((block) => block.length > 0)
    .map((block) => block.join('\n'))
    .join('\n\n')}\n`;
}

/** Mail programs drop style sheets, so each element carries its own. */
const STYLE = {
  body: 'margin:0;padding:16px;background:#f4f5f7;color:#1b2230;font:15px/1.5 -apple-system,Segoe UI,Roboto,Helvetica,Arial,sans-serif',
  card: 'max-width:560px;margin:0 auto;padding:24px;background:#fff;border:1px solid #dde1e8;border-radius:12px;word-break:break-word',
  topic: 'margin:0;color:#2450c5;font-size:12px;font-weight:700;letter-spacing:.06em;text-transform:uppercase',
  heading: 'margin:0 0 4px;font-size:15px',
  warning: 'margin-top:20px;padding:12px 14px;background:#fff6e0;border-left:4px solid #c98200',
  label: 'width:34%;padding:3px 12px 3px 0;color:#5a6475;font-weight:400;text-align:left;vertical-align:top',
  button:
    'display:inline-block;padding:12px 22px;background:#2450c5;color:#fff;font-weight:600;text-decoration:none;border-radius:8px',
  note: 'margin:8px 0 0;color:#5a6475;font-size:13px',
} as const;

function table(rows: readonly Row[]): unknown {
  const cells = rows.map(
    ([label, value]) =>
      html`<tr><th style="${STYLE.label}">${label}</th><td style="white-space:pre-line">${value}</td></tr>`,
  );
  return rows.length > 0 && html`<table style="width:100%;border-collapse:collapse;font-size:15px">${cells}</table>`;
}

function sectionHtml({ heading, lines = [], items = [], rows = [], omitted, isWarning }: Section): unknown {
  return html`<div style="${isWarning ? STYLE.warning : 'margin-top:20px'}"><h2 style="${STYLE.heading}">${heading}</h2>
${lines.map((line) => html`<p style="margin:0 0 4px">${line}</p>`)}
${items.length > 0 && html`<ul style="margin:0;padding-left:20px">${items.map((item) => html`<li>${item}</li>`)}</ul>`}
${table(rows)}${omitted ? html`<p style="${STYLE.note}">… and ${omitted} more</p>` : ''}</div>`;
}

function htmlOf(message: Message, brief: Brief): string {
  const { link, dashboardUrl } = message;
  const button =
    link &&
    html`<p style="margin:24px 0 0"><a ses:no-track href="${link.url}" style="${STYLE.button}">Review and decide</a></p>
${link.caveat && html`<p>${link.caveat}</p>`}`;
  return String(html`<!doctype html><html lang="en"><head><meta charset="utf-8">
<meta name="viewport" content="width=device-width,initial-scale=1"><title>${brief.title}</title></head>
<body style="${STYLE.body}"><div style="${STYLE.card}"><p style="${STYLE.topic}">${brief.topic}</p>
<h1 style="margin:4px 0 12px;font-size:22px;line-height:1.25">${brief.title}</h1>
${table(brief.about)}${brief.sections.map(sectionHtml)}${button}
<hr style="margin:24px 0 12px;border:0;border-top:1px solid #dde1e8">
${footnotes(message).map((note) => html`<p style="${STYLE.note}">${note}</p>`)}
<p style="${STYLE.note}">${commandLabel(message)} <code>${showCommand(message)}</code>${dashboardUrl && html`, or <a href="${dashboardUrl}">the dashboard</a>`}</p>
</div></body></html>`);
}

export function mailOf(message: Message): Mail {
  const brief = fitted(message.brief, ROOM);
  return { subject: subjectOf(message), text: textOf(message, brief), html: htmlOf(message, brief) };
}

/** A mail to each person. A gate that names no group gives nobody a link: being told is not being asked. */
export function personalMail(send: (to: string, mail: Mail, message: Message) => Promise<void>): Channel {
  return ({ people, gate }) =>
    people.map((approver) => ({
      name: `mail to ${approver}`,
      decidesAs: gate?.group === undefined ? undefined : { approver },
      send: (message) => send(approver, mailOf(message), message),
    }));
}
