import { DAY_MS } from '../contract/data/durations';
import { digest } from '../contract/data/keys';
import { isAmong, personOf } from '../contract/data/person';
import { messageOf } from '../contract/errors';
import type { Digest, Notice } from '../ledger/lists/work';
import { SideList } from '../ledger/side-list';
import type { Ports, Runtime } from '../runtime/core/ports';
import { findRun, type Run } from '../runtime/core/run';
import type { Brief } from '../view/brief';
import { sagaFlags } from '../view/commands';
import { digestBrief } from '../view/digest-brief';
import type { GateBrief } from '../view/gate-brief';
import { MaskedRun } from '../view/masked-run';
import { deployedManifest } from '../view/masking';
import { issueLink } from './links';
import { awaitTurn } from './pace';

/** One notice, as one recipient gets it. */
export interface Message {
  /** Of a digest, it names no run. */
  readonly notice: Notice;
  readonly digest?: Digest;
  /** The stack and the saga. */
  readonly scope: string;
  /** Of a local run: its state folder. */
  readonly state?: string;
  readonly brief: Brief;
  /** Opens the page that decides the gate. */
  readonly link?: { readonly url: string; readonly isPersonal: boolean; readonly caveat?: string };
  readonly dashboardUrl?: string;
}

export interface Delivery {
  /** Names the recipient in receipts and errors: `mail to ada@example.com`. */
  readonly name: string;
  /** Whom a link would stand for: one approver, or whoever reads the channel. Absent: this recipient may not decide. */
  readonly decidesAs?: { readonly approver?: string };
  /** It may be sent only so often; see `awaitTurn`. */
  readonly isPaced?: boolean;
  send(message: Message): Promise<void>;
}

export interface Audience {
  readonly notice: Notice;
  readonly gate?: GateBrief;
  /** The addresses of the notice's group; without a group, of every group. */
  readonly people: readonly string[];
  /** The notice is for the escalation group, or for whoever stands in for one. */
  readonly isEscalation: boolean;
}

/** A way of reaching people, which says whom it reaches with a notice. */
export type Channel = (audience: Audience) => readonly Delivery[];

export interface NotifierSettings {
  readonly channels: readonly Channel[];
  /** A link is this, a slash and a secret. Without it, messages carry none. */
  readonly linkBase?: string;
  readonly state?: string;
  readonly dashboardUrl?: string;
}

interface Receipt {
  readonly name: string;
  readonly expiresAt: number;
}

const RECEIPT_KEPT_MS = 90 * DAY_MS;

/** A group as it is deployed now, so that someone who has left is no longer asked. */
export function membersOf(run: Run, group: string | undefined): string[] {
  const { approvers } = deployedManifest(run) ?? run.manifest;
  const listed =
    group === undefined ? Object.values(approvers).flat() : (approvers[group] ?? run.manifest.approvers[group]);
  return eachOnce(listed);
}

function eachOnce(addresses: readonly string[] = []): string[] {
  return [...new Map(addresses.map((address) => [personOf(address), address])).values()];
}

/**
 * Delivers a notice to each recipient that has not had it, and throws if any is still without.
 * The notice then stays on the worklist, and receipts keep its retries from reaching the others again.
 */
export async function notify(settings: NotifierSettings, ports: Ports, notice: Notice): Promise<void> {
  const run = await findRun(ports, notice.run);
  const masked = await MaskedRun.readFor(run, notice);
  const gate = notice.gate && masked.questions(notice.gate)[0];
  if (notice.gate && !gate) return;
  const isEscalation = notice.group === run.manifest.escalation.to && gate?.kind !== 'approval';
  const audience: Audience = { notice, gate, people: membersOf(run, notice.group), isEscalation };

  async function linkFor({ decidesAs }: Delivery): Promise<Message['link']> {
    if (!gate || !decidesAs || !settings.linkBase) return undefined;
    const { approver } = decidesAs;
    const url = `${settings.linkBase}/${await issueLink(run, gate, approver)}`;
    return { url, isPersonal: approver !== undefined, caveat: masked.barToApproving(gate, approver) };
  }
  await deliver(settings, ports, audience, { brief: gate ?? masked.notice(notice) }, linkFor);
}

/** As `notify`. A group that a deploy has removed is stood in for by the escalation group. */
export async function notifyDigest(settings: NotifierSettings, ports: Runtime, digest: Digest): Promise<void> {
  const { saga, approvers, escalation } = ports.deployed;
  const group = digest.group !== undefined && approvers[digest.group] ? digest.group : escalation.to;
  const brief = digestBrief(saga, digest, sagaFlags({ scope: ports.scope, state: settings.state }));
  const notice: Notice = { id: digest.id, kind: 'digest', saga, run: '', subject: brief.title, text: '', group };
  const people = eachOnce(group === undefined ? Object.values(approvers).flat() : approvers[group]);
  await deliver(settings, ports, { notice, people, isEscalation: group === escalation.to }, { brief, digest });
}

async function deliver(
  settings: NotifierSettings,
  ports: Ports,
  audience: Audience,
  content: Pick<Message, 'brief' | 'digest'>,
  linkFor?: (delivery: Delivery) => Promise<Message['link']>,
): Promise<void> {
  const { notice, gate } = audience;
  const receipts = new SideList<Receipt>(
    ports.store,
    ports.scope,
    `sent#${digest(notice.run, notice.id)}`,
    ({ name }) => name,
  );
  const served = new Set((await receipts.list()).map(({ name }) => name));
  const hasVoted = (approver?: string): boolean => approver !== undefined && isAmong(gate?.approvedBy ?? [], approver);
  const due = settings.channels
    .flatMap((channel) => channel(audience))
    .filter(({ name, decidesAs }) => !served.has(name) && !hasVoted(decidesAs?.approver));
  const failures: string[] = [];
  await Promise.all(
    due.map(async (delivery) => {
      try {
        if (delivery.isPaced) await awaitTurn(ports);
        const link = await linkFor?.(delivery);
        await delivery.send({
          notice,
          scope: ports.scope,
          ...content,
          link,
          state: settings.state,
          dashboardUrl: settings.dashboardUrl,
        });
        await receipts.put({ name: delivery.name, expiresAt: Math.ceil((ports.now() + RECEIPT_KEPT_MS) / 1000) });
      } catch (error) {
        failures.push(`${delivery.name}: ${messageOf(error)}`);
      }
    }),
  );
  if (failures.length > 0) throw new Error(failures.join('; '));
}
