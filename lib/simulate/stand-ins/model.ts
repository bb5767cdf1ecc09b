import type { Converse, Occasion } from '../../model/converse';
import { replyOf, type Script, type ScriptedReply } from '../../model/scripted';
import type { Run } from '../../runtime/core/run';
import type { FaultKind } from '../faults/scenario';
import { agentReply, UNDECLARED_TOOL, undoPlanFor } from './agent';
import { planFor } from './planner';
import type { Stubs } from './stubs';

export interface ModelStage {
  readonly stubs: Stubs;
  readonly script?: Script;
  run(): Promise<Run | undefined>;
  faultAt?(occasion: Occasion, kinds: readonly FaultKind[]): FaultKind | undefined;
}

const ANY_TASK: readonly FaultKind[] = ['absent', 'invalid', 'invalid-once'];
const FAULTS: Record<Occasion['task'], readonly FaultKind[]> = {
  'rollback-plan': [...ANY_TASK, 'drops', 'swaps'],
  'undo-plan': ANY_TASK,
  agent: [...ANY_TASK, 'invents'],
};

async function replyTo(stage: ModelStage, occasion: Occasion): Promise<ScriptedReply> {
  const { task, path } = occasion;
  const run = (await stage.run()) as Run;
  const fault = stage.faultAt?.(occasion, FAULTS[task]);
  if (fault === 'absent') return { error: 'ServiceUnavailableException' };
  if (fault === 'invents') return { tool: UNDECLARED_TOOL };
  // Any text can be an agent's answer, so its nonsense is a reply that was cut short.
  if (fault === 'invalid' || fault === 'invalid-once')
    return task === 'agent'
      ? { stopReason: 'max_tokens', text: 'I will now' }
      : '{ "plan": "I would rather not say." }';
  if (task === 'agent') return agentReply(run, path, stage.stubs, stage.script);
  if (task === 'undo-plan') return undoPlanFor(run, path);
  return JSON.stringify(await planFor(run, fault === 'drops' || fault === 'swaps' ? fault : undefined));
}

/** Stands in for Bedrock: it answers by the rules, unless a scenario says otherwise. */
export function standInModel(stage: ModelStage): Converse {
  return async (_request, _signal, occasion = { task: 'rollback-plan', path: 'plan', number: 1 }) =>
    replyOf(await replyTo(stage, occasion), occasion.number);
}
