import type { Button, KnownBlock } from '@slack/web-api';
import { type Brief, formatTime, type Option, oneLine } from '../../view/brief';
import { showCommand } from '../../view/commands';
import type { GateBrief } from '../../view/gate-brief';
import type { GateEnding } from '../../view/gate-ending';
import { briefBlocks, plain, slackEscaped } from './blocks';

export interface SlackMessage {
  /** What a notification shows. Slack reads markup in it, so it has nothing of a run's data. */
  readonly text: string;
  readonly blocks: KnownBlock[];
}

const CONTEXT_CHARS = 2000;
const STYLES: Partial<Record<Option['choice'], Button['style']>> = {
  approve: 'primary',
  retry: 'primary',
  reject: 'danger',
  rollback: 'danger',
};

function context(text: string): KnownBlock {
  return { type: 'context', elements: [plain(oneLine(text, CONTEXT_CHARS))] };
}

/** A button in a channel is easily touched by mistake, so each asks once more. */
function buttonOf({ title, quorum }: GateBrief, { choice, label }: Option, value: string): Button {
  const finality =
    choice === 'approve' && quorum > 1
      ? `It goes ahead once ${quorum} people have approved, and you may be the last.`
      : 'Your answer is final.';
  return {
    type: 'button',
    action_id: choice,
    value,
    text: plain(label),
    style: STYLES[choice],
    confirm: {
      title: plain(`${label}?`),
      text: plain(`${oneLine(title, 200)}\n${finality}`),
      confirm: plain(label),
      deny: plain('Go back'),
      style: STYLES[choice],
    },
  };
}

export function questionMessage(gate: GateBrief, scope: string, value: string): SlackMessage {
  const { saga, run, options, quorum } = gate;
  const answers: KnownBlock =
    options.length > 0
      ? { type: 'actions', elements: options.map((option) => buttonOf(gate, option, value)) }
      : context('No answer is open here. An operator must resolve the step.');
  return {
    text: slackEscaped(`${gate.topic}: ${saga}`),
    blocks: [
      ...briefBlocks(gate),
      answers,
      ...(quorum > 1 ? [context('Approvals given outside Slack count too, and may not be shown here yet.')] : []),
      context(showCommand({ scope, notice: { kind: 'gate', run } })),
    ],
  };
}

/** Like the page behind an old link, it has none of the step's data. */
export function endingMessage({ title, about }: GateEnding, saga: string): SlackMessage {
  return {
    text: slackEscaped(`No longer waiting: ${saga}`),
    blocks: briefBlocks({ topic: '', title, about, sections: [] }),
  };
}

export function digestMessage(brief: Brief): SlackMessage {
  return { text: slackEscaped(brief.title), blocks: briefBlocks(brief) };
}

/** Of one sentence or two. */
export function noteMessage(text: string, note: string): SlackMessage {
  return { text: slackEscaped(text), blocks: [{ type: 'section', text: plain(oneLine(note, CONTEXT_CHARS)) }] };
}

export function reminderMessage({ saga, run, title, expiresAtMs }: GateBrief): SlackMessage {
  return noteMessage(`Reminder: ${saga}`, `Reminder: ${title} (${saga}, ${run}) Decide by ${formatTime(expiresAtMs)}.`);
}
