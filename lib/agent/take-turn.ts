import { Errors, SagaError, Steering } from '../contract/errors';
import type { ModelCall } from '../ledger/model-facts';
import { callModel } from '../model/call-model';
import type { Converse, ConverseReply } from '../model/converse';
import { errorSetback } from '../model/replies';
import { stepFailed } from '../runtime/core/failures';
import { recordModelCall } from '../runtime/protocol/transitions/records';
import { agentTopic } from '../runtime/values/agent-calls';
import { type Conversation, maskerOf } from './conversation';
import { readReply } from './read-reply';
import { hashOf, requestFor } from './request';

/** The ledger counts turns and tries, so a redrive or a duplicate cannot buy more. */
function failIfSpent({ agent, path, take }: Conversation, all: readonly ModelCall[]): void {
  const modelCalls = all.filter((call) => call.take === take);
  const last = modelCalls.at(-1);
  const unanswered = modelCalls.length - 1 - modelCalls.findLastIndex((call) => call.turn);
  if (last?.isFinal || unanswered >= agent.retry.attempts) {
    throw stepFailed(path, Errors.modelFailed, last?.problems[0] ?? '');
  }
  if (modelCalls.filter((call) => call.turn).length < agent.maxTurns) return;
  const why = last?.problems.length ? ` Its last reply: ${last.problems.join(' ')}` : '';
  throw stepFailed(
    path,
    Errors.maxTurns,
    `The model gave no answer within maxTurns, which is ${agent.maxTurns}.${why}`,
  );
}

/** Asks the model what to do next, and records it before anything is done. Of two who ask at once, one's reply stands. */
export async function takeTurn(conversation: Conversation, converse: Converse): Promise<void> {
  const { run, agent, path, modelCalls } = conversation;
  failIfSpent(conversation, modelCalls);
  const next = requestFor(conversation, await maskerOf(conversation));
  if (!next)
    throw stepFailed(path, Errors.modelFailed, 'The conversation is too long to send, even with its data cut.');
  const { request, promptVersion } = next;
  const number = modelCalls.length + 1;
  const inputHash = hashOf(request);
  const call = {
    topic: agentTopic(path),
    number,
    take: conversation.take,
    model: converse.recordedAs ?? agent.model,
    promptVersion,
    inputHash,
  } as const;
  let reply: ConverseReply;
  try {
    reply = await callModel(converse, request, agent.timeoutMs, { task: 'agent', path, number });
  } catch (error) {
    const { problem, isFinal } = errorSetback(error);
    const fact = await recordModelCall(run, { ...call, problems: [problem], isFinal: isFinal || undefined });
    if (fact.turn) return;
    failIfSpent(conversation, [...modelCalls, fact]);
    throw new SagaError(Steering.retry, `The model will be asked again for ${path}.`);
  }
  const { stopReason, usage } = reply;
  const tokens = { inputTokens: usage?.inputTokens, outputTokens: usage?.outputTokens };
  await recordModelCall(run, { ...call, ...tokens, stopReason, ...(await readReply(conversation, reply)) });
  run.log('turn', { step: path, number, stopReason, ...tokens });
}
