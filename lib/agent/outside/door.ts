import { byteSize, canonicalJson, type Json } from '../../contract/data/json';
import { misuse } from '../../contract/errors';
import { MAX_KEY_CHARS } from '../../contract/limits';
import type { AgentMessage, CallResult } from '../../contract/outside-agent';
import type { Actor } from '../../ledger/facts';
import { openGates, type RunState } from '../../ledger/fold';
import { WorkKeys } from '../../ledger/lists/work';
import type { AgentRequest, ToolUse } from '../../ledger/model-facts';
import { decoded } from '../../model/decode';
import type { Run } from '../../runtime/core/run';
import { schemaProblems } from '../../runtime/core/schemas';
import { settleGate } from '../../runtime/gates/gates';
import { cancel } from '../../runtime/operate/operations';
import { refuse, trimmed } from '../../runtime/operate/refusals';
import { recordAgentRequest } from '../../runtime/protocol/transitions/records';
import { agentTopic } from '../../runtime/values/agent-calls';
import { type Seen, see } from '../../view/masking';
import { refusedCall, whyOver } from './call-results';
import { NOT_REACHED, type Seat, seatFor, seatsIn } from './seats';

/** A request, and the turn that is made of it, must each fit one item of the table. */
const MAX_REQUEST_BYTES = 100_000;

/** Where a message went. A call that is turned away here is not recorded, and has its result at once. */
export interface Received {
  readonly step: string;
  readonly refusal?: CallResult;
  /** The run as it was read, if the message then changed nothing, as when a call is polled. */
  readonly unchanged?: RunState;
}

type Judgement = Received & { readonly request?: Pick<AgentRequest, 'call' | 'answer'> };

function judgeCall(seen: Seen, seats: readonly Seat[], call: ToolUse, step: string | undefined): Judgement {
  const turnedAway = ({ path }: Seat, why: string): Judgement => ({
    step: path,
    refusal: refusedCall(call, seen.hide(why)),
  });
  for (const seat of seats) {
    const first = seat.requests.find((request) => request.call?.id === call.id)?.call;
    if (!first) continue;
    // A forgotten run no longer has the arguments to compare.
    const isSame =
      first.tool === call.tool && (seen.state.isErased || canonicalJson(first.args) === canonicalJson(call.args));
    if (isSame && (step ?? seat.path) === seat.path) return { step: seat.path };
    return turnedAway(
      seat,
      `The id ${JSON.stringify(call.id)} is that of another call, of "${first.tool}". Give a new call a new id.`,
    );
  }
  const seat = seatFor(seen.run, seats, { step, tool: call.tool });
  const { maxTurns } = seat.agent;
  if (seat.isOver || seat.hasAnswered) return turnedAway(seat, whyOver(seen, seat));
  if (seat.requests.filter((request) => request.call).length >= maxTurns)
    return turnedAway(seat, `All ${maxTurns} calls are used up (maxTurns). Answer now.`);
  if (byteSize(call.args) > MAX_REQUEST_BYTES)
    return turnedAway(seat, `The arguments are over ${MAX_REQUEST_BYTES} bytes. Pass a reference to the data.`);
  return { step: seat.path, request: { call } };
}

function judgeAnswer(seen: Seen, seats: readonly Seat[], output: Json, step: string | undefined): Judgement {
  const { run, hide } = seen;
  const seat = seatFor(run, seats, { step });
  const { path, agent } = seat;
  const answer = agent.output ? decoded(output, agent.output) : output;
  if (seat.hasAnswered) {
    if (canonicalJson(seat.requests.at(-1)?.answer ?? null) === canonicalJson(answer)) return { step: path };
    throw refuse(run, `has had another answer at ${path}, and that stands.`);
  }
  if (seat.isOver) throw refuse(run, `takes no answer. ${hide(whyOver(seen, seat))}`);
  // Otherwise an answer that is sent twice would end the next agent's step too.
  if (
    step === undefined &&
    seats.length > 1 &&
    !seat.requests.some(({ call }) => call) &&
    seats.some(({ hasAnswered, givenUpAfter }) => hasAnswered || givenUpAfter)
  )
    throw misuse(
      `This may be an earlier step's answer. If it is for ${path}, ask for the status first, or say so with --step.`,
    );
  if (byteSize(answer) > MAX_REQUEST_BYTES) throw refuse(run, `takes no answer of over ${MAX_REQUEST_BYTES} bytes.`);
  const problems = schemaProblems(agent.output, answer);
  if (problems.length > 0)
    throw refuse(run, `takes only an answer that fits its schema. ${hide(problems.slice(0, 20).join(' '))}`);
  return { step: path, request: { answer } };
}

async function turnGatesOf(run: Run, path: string): Promise<ReturnType<typeof openGates>> {
  const steps = new Map([[path, await run.ledger.readStep(path)]]);
  return openGates({ steps }).filter(({ turn }) => turn !== undefined);
}

/** Requests are numbered through the run, so of two with one id, the second always sees the first. */
async function enqueue(run: Run, actor: Actor, judge: (seen: Seen, seats: Seat[]) => Judgement): Promise<Received> {
  for (;;) {
    const seen = see(run, await run.ledger.read());
    const { request, ...received } = judge(seen, seatsIn(run.manifest, seen.state));
    if (received.refusal) return { ...received, unchanged: seen.state };
    if (request) {
      // The sweeper passes the request on if this call does not live to. A gate that opens from now on looks for it itself.
      for (const gate of await turnGatesOf(run, received.step)) await run.work.watch(WorkKeys.gate(run.ref.id, gate));
      const number = seen.state.facts.filter(({ type }) => type === 'agent-request').length + 1;
      if (!(await recordAgentRequest(run, { ...trimmed(actor), ...request, topic: agentTopic(received.step), number })))
        continue;
    }
    const gates = await turnGatesOf(run, received.step);
    for (const gate of gates) await settleGate(run, gate);
    return request || gates.length > 0 ? received : { ...received, unchanged: seen.state };
  }
}

/** An agent may turn back only a run that is in its hands. */
async function rollBack(run: Run, step: string | undefined, actor: Actor): Promise<Received> {
  const seen = see(run, await run.ledger.read());
  const { path, state, isOver } = seatFor(run, seatsIn(run.manifest, seen.state), { step });
  if (seen.direction === 'rollback') return { step: path };
  if (isOver)
    throw refuse(run, 'is out of its agent\'s hands. An operator can roll it back, with "saga cancel" or "saga undo".');
  if (!state.entered) throw refuse(run, NOT_REACHED);
  await cancel(run, actor);
  return { step: path };
}

/** Does what an outside agent asks. Every message is safe to send again. */
export async function receive(
  run: Run,
  message: Exclude<AgentMessage, { op: 'status' }>,
  actor: Actor,
): Promise<Received> {
  const { step } = message;
  if (message.op === 'rollback') return rollBack(run, step, { ...actor, reason: message.reason });
  if (message.op === 'answer')
    return enqueue(run, actor, (seen, seats) => judgeAnswer(seen, seats, message.output, step));
  const { id, tool, args } = message;
  if ([id, tool].some((text) => typeof text !== 'string' || text === '' || text.length > MAX_KEY_CHARS))
    throw misuse(`A call needs an id and a tool, each a text of 1 to ${MAX_KEY_CHARS} characters.`);
  return enqueue(run, actor, (seen, seats) => judgeCall(seen, seats, { id, tool, args }, step));
}
