import { html, raw } from 'hono/html';
import { formatDuration } from '../contract/data/durations';
import { isObject } from '../contract/data/json';
import type { Choice, GateId } from '../ledger/facts';
import type { AttentionWork, GateWork } from '../ledger/lists/work';
import type { Ports } from '../runtime/core/ports';
import { findRun, findRunIfAny } from '../runtime/core/run';
import { fitted, formatTime, oneLine, type Room, sectionLines } from '../view/brief';
import { MaskedRun } from '../view/masked-run';
import { adviceSentence } from '../view/offers';
import { causeWords } from '../view/wording';
import { answerGate } from './answer';
import { type CauseGroup, inboxOf } from './inbox';
import { MAX_NAME_CHARS } from './page';

/** What CloudWatch sends: the JSON of the button that was pressed, if any, and the widget's fields. */
export interface WidgetEvent {
  readonly describe?: boolean;
  readonly answer?: unknown;
  readonly widgetContext?: { readonly forms?: { readonly all?: Readonly<Record<string, unknown>> } };
}

/** Each row costs a read of its run. */
const ROWS = 15;
const ROOM: Room = { entries: 12, chars: 200 };

const DESCRIPTION = `## Waiting for a person
Lists a saga's open gates and the runs that need attention. It takes no parameters.
To see it and to answer, you need the saga's \`grantOperate\`.`;

const STYLE = `<style>table{width:100%}th,td{text-align:left;vertical-align:top;white-space:normal}
pre{margin:4px 0;white-space:pre-wrap}.told{padding:8px;border:1px solid;border-radius:4px;font-weight:700}</style>`;

/** JSON in an element's text, with nothing that HTML would read. */
function inertJson(value: object): unknown {
  return raw(JSON.stringify(value).replace(/[<>&]/g, (char) => `\\u00${char.charCodeAt(0).toString(16)}`));
}

function field(event: WidgetEvent, name: string): string {
  const value = event.widgetContext?.forms?.all?.[name];
  return typeof value === 'string' ? value.trim() : '';
}

/** CloudWatch does not say who pressed the button, so the name is only what they typed. */
async function answer(ports: Ports, event: WidgetEvent): Promise<{ told: string; isRecorded?: boolean }> {
  const { run: id, path, gate, choice } = isObject(event.answer) ? event.answer : ({} as Record<string, unknown>);
  if (typeof id !== 'string' || typeof path !== 'string' || typeof gate !== 'string' || typeof choice !== 'string') {
    return { told: 'Not recorded: the request names no gate. Use the buttons below.' };
  }
  const by = oneLine(field(event, 'name'), MAX_NAME_CHARS);
  if (!by) return { told: 'Not recorded: enter your name, then press the button again.' };
  const run = await findRunIfAny(ports, id);
  if (!run) return { told: `Not recorded: there is no run ${id}.` };
  const actor = { by, via: 'widget', reason: field(event, 'comment') || undefined, unverified: true } as const;
  const answered = await answerGate(run, { path, gate: gate as GateId }, choice as Choice, actor);
  if (answered.result === 'refused') return { told: `Not recorded: ${answered.why}` };
  if (answered.result === 'late')
    return { told: `Not recorded: ${path} of ${id} was already decided, or has expired.` };
  return { told: `Recorded: ${choice} at ${path} of ${id}, by ${by}.`, isRecorded: true };
}

async function gateRow(ports: Ports, work: GateWork, endpoint: string): Promise<unknown> {
  const run = await findRunIfAny(ports, work.run);
  const masked = run && (await MaskedRun.read(run));
  const gate = masked?.questions(work)[0];
  if (!masked || !gate) return undefined;
  const brief = fitted(gate, ROOM);
  const bar = masked.barToApproving(gate, undefined);
  const buttons = gate.options
    .filter(({ choice }) => choice !== 'approve' || !bar)
    .map(({ choice, label }, at) => {
      const request = inertJson({ answer: { run: work.run, path: gate.path, gate: gate.gate, choice } });
      // The confirmation has no user's data in it, since how the console shows it is not ours to say.
      return html`<a class="${at === 0 && !bar ? 'btn btn-primary' : 'btn'}">${label}</a><cwdb-action action="call" endpoint="${endpoint}" confirmation="${label} ${gate.path}? This is final.">${request}</cwdb-action> `;
    });
  const details = brief.sections.flatMap((section) => [section.heading, ...sectionLines(section)]).join('\n');
  return html`<tr><td>${oneLine(work.run)}</td><td><b>${brief.title}</b><pre>${details}</pre></td>
<td>${formatDuration(Math.max(0, gate.expiresAtMs - ports.now()))}</td><td>${buttons}${bar && html`<p>${bar}</p>`}</td></tr>`;
}

async function attentionRow(ports: Ports, work: AttentionWork): Promise<unknown> {
  const masked = await MaskedRun.read(await findRun(ports, work.run));
  const { outcome, leftovers } = masked.report();
  if (outcome !== 'needs-attention') return undefined;
  const parts = [
    { heading: '', items: leftovers.map(({ path, reason }) => `${path}: ${reason}`) },
    { heading: '', lines: masked.advice().map(adviceSentence) },
  ];
  const { sections } = fitted({ topic: '', title: '', about: [], sections: parts }, ROOM);
  return html`<tr><td>${oneLine(work.run)}</td><td><pre>${sections.flatMap(sectionLines).join('\n')}</pre></td>
<td>${formatDuration(Math.max(0, ports.now() - work.sinceMs))}</td></tr>`;
}

function groupRow({ kind, step, error, runs, firstMs, lastMs }: CauseGroup): unknown {
  const cause = error === undefined ? (step ?? 'Not recorded') : causeWords({ step, error });
  const cells = [
    runs,
    kind === 'escalation' ? 'a decision' : kind === 'plan' ? 'approval' : kind,
    oneLine(cause),
    formatTime(firstMs),
    formatTime(lastMs),
  ];
  return html`<tr>${cells.map((cell) => html`<td>${cell}</td>`)}</tr>`;
}

function outOf(shown: readonly unknown[], count: number): string {
  return count > ROWS ? `: ${shown.length} of ${count}` : '';
}

function table(heading: string, columns: readonly string[], rows: readonly unknown[]): unknown {
  const head = columns.map((column) => html`<th>${column}</th>`);
  return rows.length > 0 && html`<h3>${heading}</h3><table><tr>${head}</tr>${rows}</table>`;
}

/** A CloudWatch custom widget. `endpoint` is this function's ARN, which its buttons call. */
export async function renderWidget(ports: Ports, event: WidgetEvent, endpoint: string): Promise<string> {
  if (event.describe) return DESCRIPTION;
  const answered = event.answer === undefined ? undefined : await answer(ports, event);
  const inbox = await inboxOf(ports, ROWS);
  const [gates = [], attention = []] = await Promise.all(
    [
      inbox.gates.map((work) => gateRow(ports, work, endpoint)),
      inbox.attention.map((work) => attentionRow(ports, work)),
    ].map(async (rows) => (await Promise.all(rows)).filter(Boolean)),
  );
  const form = html`<form><label>Your name <input name="name" value="${field(event, 'name')}" size="24"></label>
<label>Comment <input name="comment" value="${answered?.isRecorded ? '' : field(event, 'comment')}" size="48"></label></form>`;
  return String(html`${raw(STYLE)}${answered && html`<p class="told">${oneLine(answered.told)}</p>`}
${inbox.more && table('By cause', ['Runs', 'Wait for', 'Cause', 'First', 'Last'], inbox.groups.slice(0, ROWS).map(groupRow))}
${gates.length > 0 && form}${table(`Open gates${outOf(gates, inbox.counts.gates)}`, ['Run', 'Question', 'Expires in', 'Answer'], gates)}
${table(`Runs that need attention${outOf(attention, inbox.counts.attention)}`, ['Run', 'Still live', 'For'], attention)}
${gates.length + attention.length === 0 && !inbox.more && html`<p>Nothing is waiting for a person.</p>`}
${inbox.more && html`<p>More are waiting than fit here. "saga approvals" and "saga console" list them.</p>`}`);
}
