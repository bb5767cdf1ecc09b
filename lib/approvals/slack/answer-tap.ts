import { isAmong } from '../../contract/data/person';
import { TAP_PATIENCE_MS } from '../../contract/slack-settings';
import type { Choice } from '../../ledger/facts';
import { findRun } from '../../runtime/core/run';
import type { GateBrief } from '../../view/gate-brief';
import type { GateEnding, GivenAnswer } from '../../view/gate-ending';
import { MaskedRun } from '../../view/masked-run';
import { answerGate } from '../answer';
import { approvalsMissing, fateOf } from '../ending-pages';
import { membersOf } from '../notifier';
import { postJson } from '../post-json';
import { slackCalls, type TapPorts, troubleIn } from './api';
import { noteMessage } from './messages';
import { identify } from './people';
import { type Post, postsOf } from './posts';
import { flawIn, type SignedRequest } from './signature';
import { type Tap, tapIn } from './tap';

const NOT_RECORDED = 'Your answer was not recorded.';
const TOO_OLD = `${NOT_RECORDED} This message is too old. "saga approvals" lists what is still waiting.`;
const TROUBLE =
  'Your answer could not be finished, and may not be recorded. Tap again in a moment; twice does no harm.';

function endedNote(ending: GateEnding, given: GivenAnswer): string {
  const fate = fateOf(ending, given);
  if (fate === 'made') return `Your decision is recorded. ${ending.title}.`;
  if (fate === 'counted') return `Your approval was counted, but the gate closed without going ahead. ${ending.title}.`;
  return `${NOT_RECORDED} The gate had closed: ${ending.title}.`;
}

/** Returns what the person is told. */
async function decideAs(ports: TapPorts, { user, choice }: Tap, post: Post): Promise<string> {
  const person = await identify(ports, await slackCalls(ports, TAP_PATIENCE_MS), user);
  if ('why' in person) return `${NOT_RECORDED} ${person.why}`;
  const run = await findRun(ports, post.run);
  const before = await MaskedRun.read(run);
  const group = before.groupAt(post);
  const by = membersOf(run, group).find((member) => isAmong([member], person.address));
  if (by === undefined)
    return `${NOT_RECORDED} Slack knows you as ${person.address}, who is not in the group "${group}".`;
  const earlier = before.ending(post);
  if (earlier) return endedNote(earlier, { by, choice });
  // A choice that is not open is refused there.
  const answered = await answerGate(run, post, choice as Choice, { by, via: 'slack' });
  if (answered.result === 'refused') return `${NOT_RECORDED} ${answered.why}`;
  const after = await MaskedRun.read(run);
  const ending = after.ending(post);
  if (ending) return endedNote(ending, { by, choice });
  return `Your approval is recorded. ${approvalsMissing(after.questions(post)[0] as GateBrief)}.`;
}

/** It needs no token, so it works when nothing else of Slack's does. */
async function tell({ responseUrl }: Tap, note: string): Promise<void> {
  const message = { response_type: 'ephemeral', replace_original: false, ...noteMessage('Your answer', note) };
  const response = await postJson(responseUrl, message);
  if (!response.ok) throw new Error(`Slack answered ${response.status}, so the person was not told: ${note}`);
}

/** Decides a gate for a tap, and tells the person what became of it. A failed tap is theirs to repeat. */
export async function answerTap(ports: TapPorts, request: SignedRequest): Promise<void> {
  // Checked again, so that the right to publish to the app's topic is no right to approve.
  const flaw = await flawIn(request, ports.readSecret, ports.now());
  if (flaw) return ports.log({ event: 'slack-request-refused', message: flaw });
  const tap = tapIn(request.body);
  if (tap?.scope !== ports.scope) return;
  const report = (error: unknown): void => ports.log({ event: 'slack-tap-failed', message: troubleIn(error) });
  let note = TOO_OLD;
  try {
    const post = await postsOf(ports).get(tap.post);
    if (post) {
      note = await decideAs(ports, tap, post);
      await ports.enqueue({ run: post.run, path: post.path, gate: post.gate, tapped: tap.message }).catch(report);
    }
  } catch (error) {
    report(error);
    note = TROUBLE;
  }
  await tell(tap, note).catch(report);
}
