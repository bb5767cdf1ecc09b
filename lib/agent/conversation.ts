import { type Cursor, indicesAt } from '../contract/events';
import type { ActionStep, AgentStep } from '../contract/manifest/manifest';
import { FactKeys } from '../ledger/fact-keys';
import { maskerFor } from '../ledger/masker';
import type { ModelCall } from '../ledger/model-facts';
import type { Run } from '../runtime/core/run';
import { type AgentCall, callsIn, readModelCalls } from '../runtime/values/agent-calls';
import { Variables } from '../runtime/values/variables';
import type { Hide } from '../view/masking';

/** One use of an agent step in a run. */
export interface Place {
  readonly run: Run;
  readonly agent: AgentStep;
  readonly path: string;
  readonly at: Cursor;
  /** Each retry that a person asks for goes on with the conversation, with turns and tries counted anew. */
  readonly take: number;
}

/** An agent's conversation so far. It is read from the ledger at every visit, and kept nowhere else. */
export interface Conversation extends Place {
  /** The goal and the data, as they were when the step began. */
  readonly brief: { readonly goal: unknown; readonly input: unknown };
  readonly modelCalls: readonly ModelCall[];
  readonly calls: readonly AgentCall[];
}

export async function readConversation(place: Place, brief: Conversation['brief']): Promise<Conversation> {
  const { run, agent, path, at } = place;
  const [modelCalls, { steps }] = await Promise.all([
    readModelCalls(run, path),
    run.ledger.read(FactKeys.loopItems(path)),
  ]);
  const indices = indicesAt(at);
  return { ...place, brief, modelCalls, calls: callsIn(run.manifest, agent, indices, modelCalls, steps) };
}

export function variablesOfCall({ run, at }: Place, tool: ActionStep, index: number): Variables {
  return new Variables(run, tool, [...at.items, { index }], at.known);
}

/** A sensitive value may have come from any step, so masking reads the whole run. */
export async function maskerOf({ run }: Place): Promise<Hide> {
  const { sensitive } = run.manifest;
  return sensitive.length > 0 ? maskerFor(sensitive, await run.ledger.read()) : (value) => value;
}
