import { agentFunctionTimeoutMs, type TurnEvent } from '../contract/agent';
import { byteSize, type Json } from '../contract/data/json';
import { Errors, StepFailed } from '../contract/errors';
import type { Cursor, LoopItem } from '../contract/events';
import { MAX_VALUE_BYTES } from '../contract/limits';
import { asksModel, isOutsideAgent, stepOf } from '../contract/manifest/lookup';
import type { AgentStep } from '../contract/manifest/manifest';
import { pathOf } from '../contract/manifest/paths';
import type { AgentRoute } from '../contract/routes';
import { FactKeys } from '../ledger/fact-keys';
import type { Converse } from '../model/converse';
import { handOver, hasTimeFor } from '../runtime/attempts/handover';
import { carry, Known } from '../runtime/core/cursor';
import { blaming, stepFailed } from '../runtime/core/failures';
import type { Runtime } from '../runtime/core/ports';
import { runOf } from '../runtime/core/run';
import { takeOf } from '../runtime/protocol/effects';
import { forwardFence } from '../runtime/protocol/fences';
import { enterStep, leaveStep, skipStep } from '../runtime/protocol/transitions/steps';
import { callsInEffect } from '../runtime/values/agent-calls';
import { Variables } from '../runtime/values/variables';
import { type Conversation, type Place, readConversation } from './conversation';
import { takeOutsideTurn } from './outside/turns';
import { lacksPlan, openGatesAhead, pendingCalls, readyCalls } from './pending-calls';
import { planUndo } from './plan-undo';
import { takeTurn } from './take-turn';

/** Where the machine goes next: to the calls in `list`, back here, or past the agent. */
export interface Directions extends Cursor {
  readonly route: AgentRoute;
  readonly list: readonly LoopItem[];
  /** With `listen`: which turn of an outside agent to wait for. */
  readonly turn?: number;
}

/** All that the agents' function does. What it decides follows from the ledger, so it can be run again at any point. */
export async function visitAgent(
  ports: Runtime,
  event: TurnEvent,
  converse: Converse | undefined,
): Promise<Directions> {
  const run = await runOf(ports, event.at.run);
  const agent = stepOf<AgentStep>(run.manifest, event.step);
  const variables = new Variables(run, agent, event.at.items, event.at.known);
  const path = pathOf(agent, variables.indices);
  const state = await run.ledger.readStep(path);
  const place = { run, agent, path, at: event.at, take: takeOf(state) };
  return blaming(path, async () => {
    await failIfFenced(place, variables);
    if (state.left) return finished(place, state.left.value);
    if (!state.entered && (state.skipped || !(await variables.holds(agent.when)))) {
      await skipStep(run, path);
      return finished(place, null);
    }
    if (!converse && asksModel(agent))
      throw stepFailed(path, Errors.modelFailed, 'There is no model to ask. Give the run Bedrock or scripted replies.');
    if (asksModel(agent) && !hasTimeFor(run, agentFunctionTimeoutMs(run.manifest)))
      await handOver(run, path, 'attempt');
    const value = state.entered?.value ?? (await enter(place, variables));
    return advance(place, variables, value as unknown as Conversation['brief'], converse);
  });
}

async function failIfFenced({ run, agent, path, take }: Place, { indices }: Variables): Promise<void> {
  const seals = agent.sealedBy.map((id) => FactKeys.seal(pathOf(stepOf(run.manifest, id), indices), 0));
  const forbidden = await forwardFence(run, path, [...seals, FactKeys.seal(path, take)]);
  if (forbidden) throw new StepFailed(forbidden);
}

async function enter({ run, agent, path }: Place, variables: Variables): Promise<Json> {
  const value = { goal: (await variables.evaluate(agent.goal)) ?? null, input: await variables.inputFrom(agent.with) };
  if (value.goal === null)
    throw stepFailed(path, Errors.expressionFailed, `The goal, ${agent.goal.value}, has no value.`);
  if (byteSize(value) > MAX_VALUE_BYTES) {
    throw stepFailed(
      path,
      Errors.inputTooLarge,
      `The goal and the input are over ${MAX_VALUE_BYTES} bytes. Let a tool fetch the data.`,
    );
  }
  return enterStep(run, path, value);
}

/** One visit puts one question to the model at most, so that the function's timeout need only cover one. */
async function advance(
  place: Place,
  variables: Variables,
  brief: Conversation['brief'],
  converse?: Converse,
  mayTakeTurn = true,
): Promise<Directions> {
  const conversation = await readConversation(place, brief);
  const last = conversation.modelCalls.at(-1);
  const answer = last?.take === place.take ? last.turn?.answer : undefined;
  if (answer !== undefined) return leave(conversation, variables, answer);
  const pending = await pendingCalls(conversation);
  const [first] = pending;
  if (first && !lacksPlan(first)) {
    await openGatesAhead(conversation, pending);
    return { ...place.at, route: 'call', list: readyCalls(pending, place.take) };
  }
  if (!first && isOutsideAgent(place.agent)) {
    // A refusal is a turn that runs nothing, so each is left to a visit of its own.
    if (!mayTakeTurn) return { ...place.at, route: 'again', list: [] };
    if (await takeOutsideTurn(conversation)) return advance(place, variables, brief, undefined, false);
    return { ...place.at, route: 'listen', list: [], turn: conversation.modelCalls.length + 1 };
  }
  if (!converse) return { ...place.at, route: 'again', list: [] };
  await (first ? planUndo(conversation, first, converse) : takeTurn(conversation, converse));
  // The model may have taken long, and nobody is to be asked about a run that has since turned back.
  await failIfFenced(place, variables);
  return advance(place, variables, brief, undefined, false);
}

async function leave(conversation: Conversation, variables: Variables, output: Json): Promise<Directions> {
  const { run, agent, path, calls } = conversation;
  if (!(await variables.holds(agent.check, { output, calls: callsInEffect(calls) }))) {
    throw stepFailed(path, Errors.checkFailed, `The answer and the calls do not satisfy ${agent.check?.value}`);
  }
  return finished(conversation, await leaveStep(run, path, output));
}

function finished({ run, agent, path, at }: Place, output: Json): Directions {
  const { read } = run.manifest;
  return {
    ...(read.includes(agent.id) ? carry(run.ledger, at, Known.output(path), output) : at),
    route: 'done',
    list: [],
  };
}
