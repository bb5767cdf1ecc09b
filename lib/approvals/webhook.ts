import { digest } from '../contract/data/keys';
import { isWarning, type Notice } from '../ledger/lists/work';
import { isPrivate } from '../targets/private-urls';
import { fitted, oneLine, type Room, sectionLines } from '../view/brief';
import { showCommand } from '../view/commands';
import { digestLineWords } from '../view/digest-brief';
import type { Channel, Message } from './notifier';
import { postJson } from './post-json';
import { briefBlocks, HEADER_CHARS, plain, slackEscaped } from './slack/blocks';

interface Destination {
  readonly url: string;
  /** Present for PagerDuty. */
  readonly routingKey?: string;
}

const PAGERDUTY = 'https://events.pagerduty.com';
/** Of a digest's causes, how many get an event of their own. PagerDuty takes 120 a minute. */
const ALERTS = 50;
const ROOM: Room = { entries: 10, chars: 250 };

/** The value is a credential, so no error repeats it. */
export function destinationIn(secret: string): Destination {
  const value = secret.trim();
  if (/^[A-Za-z0-9]{32}$/.test(value)) return { url: `${PAGERDUTY}/v2/enqueue`, routingKey: value };
  const url = URL.canParse(value) ? new URL(value) : undefined;
  const routingKey = url && /^\/integration\/(\w+)\/enqueue\/?$/.exec(url.pathname)?.[1];
  if (!url || !isPrivate(url) || url.username || url.password || url.pathname === '/v2/enqueue') {
    throw new Error(
      'The secret must hold, as plain text, an https Slack webhook, or a PagerDuty integration key or integration URL.',
    );
  }
  return routingKey ? { url: `${url.origin}/v2/enqueue`, routingKey } : { url: url.href };
}

function linksOf({ link, dashboardUrl }: Message): { href: string; text: string }[] {
  return [
    ...(link ? [{ href: link.url, text: 'Review and decide' }] : []),
    ...(dashboardUrl ? [{ href: dashboardUrl, text: 'Dashboard' }] : []),
  ];
}

function slackBody(message: Message): object {
  const links = linksOf(message).map(({ href, text }) => `<${slackEscaped(href)}|${text}>`);
  return {
    text: slackEscaped(oneLine(message.notice.subject, HEADER_CHARS)),
    mrkdwn: false,
    unfurl_links: false,
    blocks: [
      ...briefBlocks(message.brief),
      ...(links.length > 0 ? [{ type: 'section', text: { type: 'mrkdwn', text: links.join('  ·  ') } }] : []),
      { type: 'context', elements: [plain(showCommand(message))] },
    ],
  };
}

/** What one event is about. */
interface Alert extends Pick<Notice, 'kind' | 'cause'> {
  readonly summary: string;
}

function alertsIn({ notice, digest: held }: Message): Alert[] {
  if (!held) return [{ ...notice, summary: `${notice.subject} (${notice.run})` }];
  const alerts = held.lines
    .slice(0, ALERTS)
    .map((line) => ({ ...line, summary: `${notice.saga}: ${digestLineWords(line)}` }));
  const rest = held.lines.length - ALERTS;
  return rest > 0 ? [...alerts, { kind: 'digest', summary: `${notice.saga}: ${rest} more causes` }] : alerts;
}

/** One cause is one incident, for as long as that is open. A warning has its own, so that it keeps nobody asleep. */
function incidentOf({ scope, notice }: Message, { kind, cause }: Alert, severity: string): string {
  if (cause) return digest(scope, severity, cause.step ?? '', cause.error);
  return notice.gate ? digest(scope, notice.run, notice.id) : digest(scope, kind);
}

function pagerDutyBody(message: Message, alert: Alert, routingKey: string): object {
  const severity = isWarning(alert) ? 'warning' : 'critical';
  const brief = fitted(message.brief, ROOM);
  const sections = brief.sections.map((each) => [each.heading, sectionLines(each).map((line) => line.trim())]);
  return {
    routing_key: routingKey,
    event_action: 'trigger',
    dedup_key: incidentOf(message, alert, severity),
    payload: {
      summary: oneLine(alert.summary, 1000),
      source: message.scope,
      severity,
      class: alert.kind,
      custom_details: Object.fromEntries([...brief.about, ...sections, ['Command', showCommand(message)]]),
    },
    links: linksOf(message),
  };
}

async function post(url: string, body: object): Promise<void> {
  const response = await postJson(url, body).catch((error: Error) => {
    throw new Error(`No answer (${(error.cause as { code?: string } | undefined)?.code ?? error.name}).`);
  });
  if (!response.ok) throw new Error(`The answer was ${response.status}.`);
}

/** Slack or PagerDuty. It hears what the escalation group hears, but never of a step's approval. */
export function webhook(secretName: string, readSecret: (name: string) => Promise<string>): Channel {
  const send = async (message: Message): Promise<void> => {
    const { url, routingKey } = destinationIn(await readSecret(secretName));
    const bodies = routingKey
      ? alertsIn(message).map((alert) => pagerDutyBody(message, alert, routingKey))
      : [slackBody(message)];
    await Promise.all(bodies.map((body) => post(url, body)));
  };
  return ({ isEscalation }) => (isEscalation ? [{ name: `the webhook in ${secretName}`, decidesAs: {}, send }] : []);
}
