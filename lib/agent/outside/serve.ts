import { isObject, type Json } from '../../contract/data/json';
import { isRefusal, misuse } from '../../contract/errors';
import { MAX_KEY_CHARS } from '../../contract/limits';
import { toolsOf } from '../../contract/manifest/lookup';
import type { AgentMessage, AgentReply, AgentStatus } from '../../contract/outside-agent';
import type { Actor } from '../../ledger/facts';
import { openGates, type RunState } from '../../ledger/fold';
import { nameOf, runNamed } from '../../runtime/core/key-runs';
import type { Ports } from '../../runtime/core/ports';
import type { Run } from '../../runtime/core/run';
import type { Backend } from '../../runtime/operate/backend';
import { currentRun } from '../../runtime/operate/backend';
import { see } from '../../view/masking';
import { reportOn } from '../../view/report';
import { describeTool } from '../tool-words';
import { callResults, obstacleTo, waitWords } from './call-results';
import { type Received, receive } from './door';
import { seatFor, seatsIn } from './seats';

async function replyTo(run: Run, message: AgentMessage, received?: Received, state?: RunState): Promise<AgentReply> {
  const seen = see(run, state ?? (await run.ledger.read()));
  const seat = seatFor(run, seatsIn(run.manifest, seen.state), { step: received?.step ?? message.step });
  const { run: name, outcome, failure, leftovers } = reportOn(seen);
  const [calls, obstacle] = [callResults(seen, seat), obstacleTo(seen, seat)];
  const idle = openGates(seen.state).find(({ path, turn }) => path === seat.path && turn !== undefined);
  const brief = seen.hide(seat.state.entered?.value);
  const status: AgentStatus = {
    run: name,
    exactRun: nameOf(run.ref, true),
    outcome,
    failure,
    leftovers: leftovers.map(({ path, reason }) => ({ path, reason })),
    step: seat.path,
    isReached: seat.state.entered !== undefined,
    givenUpAfter: seat.givenUpAfter && { ...seat.givenUpAfter, message: seen.hide(seat.givenUpAfter.message) },
    isOpen: !seat.isOver && !seat.hasAnswered,
    waitsFor: obstacle && waitWords(obstacle),
    idleUntil: idle && new Date(idle.expiresAtMs).toISOString(),
    ...(isObject(brief) && { goal: brief.goal || undefined, input: brief.input }),
    answerSchema: seat.agent.output,
    tools: toolsOf(run.manifest, seat.agent).map((tool) => describeTool(run.manifest, tool)),
    calls: calls.map(({ output: _, ...call }) => call),
  };
  const isListening = idle !== undefined && seat.requests.length === seat.turns.length;
  if (message.op !== 'call') return { status, isMoving: !seen.outcome && !obstacle && !isListening };
  const call = received?.refusal ?? calls.find(({ id }) => id === message.id);
  return { status, call, isMoving: call?.status === 'waiting' && !obstacle };
}

function senderOf({ by }: AgentMessage): Actor {
  return { by: by?.trim() || 'an outside agent', via: 'agent', unverified: true };
}

/** Acts on an outside agent's message, and says how things then stand. It does not wait for a run on a stack. */
export async function serveAgent(
  backend: Pick<Backend, 'act' | 'current'>,
  run: Run,
  message: AgentMessage,
  actor: Actor = senderOf(message),
): Promise<AgentReply> {
  const received =
    message.op === 'status' ? undefined : await backend.act(run, (acting) => receive(acting, message, actor));
  return replyTo(await currentRun(backend, run), message, received);
}

/** The request is an outsider's, so only these fields are read. */
function messageIn(request: Json): AgentMessage {
  const { op, run, step, by, id, tool, args = {}, output = null, reason } = isObject(request) ? request : {};
  const text = (value: unknown): string | undefined => (typeof value === 'string' ? value : undefined);
  if (typeof run !== 'string' || run === '' || run.length > 4 * MAX_KEY_CHARS) throw misuse('"run" must name a run.');
  const about = { run, step: text(step), by: text(by) };
  if (op === 'status') return { ...about, op };
  if (op === 'call') return { ...about, op, id: text(id) ?? '', tool: text(tool) ?? '', args };
  if (op === 'answer') return { ...about, op, output };
  if (op === 'rollback') return { ...about, op, reason: text(reason) };
  throw misuse('"op" must be status, call, answer or rollback.');
}

/** All that `grantCall` allows. */
export async function serveCaller(
  ports: Ports,
  request: Json,
): Promise<AgentReply | { error: string; message: string }> {
  try {
    const message = messageIn(request);
    const run = await runNamed(ports, message.run);
    const received = message.op === 'status' ? undefined : await receive(run, message, senderOf(message));
    // No backend takes the run on in between, as a local one does, so what was just read will do for the reply.
    return await replyTo(run, message, received, received?.unchanged);
  } catch (error) {
    if (!isRefusal(error)) throw error;
    return { error: error.name, message: error.message };
  }
}
