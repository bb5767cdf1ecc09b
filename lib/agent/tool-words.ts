import { Errors } from '../contract/errors';
import { actionOf } from '../contract/manifest/lookup';
import type { ActionStep, Manifest } from '../contract/manifest/manifest';
import type { ToolDescription } from '../contract/outside-agent';
import { effectOf } from '../runtime/protocol/effects';
import { wasCleared } from '../runtime/protocol/undos';
import type { AgentCall } from '../runtime/values/agent-calls';
import { argumentSchema } from './argument-schema';

export const NOT_RUN = 'The call did not run.';
export const NO_EFFECT = 'The call had no effect.';

/** What any agent is told of a tool, ours or another's. */
export function describeTool(manifest: Manifest, tool: ActionStep): ToolDescription {
  const { effect, approval, pastPivot } = tool;
  const description = [
    tool.description ?? actionOf(manifest, tool.call.action).description ?? tool.name,
    effect.kind === 'irreversible' && `It cannot be undone: ${effect.reason}`,
    approval && 'A person may have to approve each call.',
    tool.tool?.maxCalls !== undefined && `Calls allowed: ${tool.tool.maxCalls}.`,
  ];
  const isUndoable = !pastPivot && (effect.kind === 'undo' || effect.kind === 'choose');
  return {
    name: tool.name,
    description: description.filter(Boolean).join('\n'),
    inputSchema: argumentSchema(manifest, tool),
    effect: effect.kind === 'read-only' ? 'read-only' : isUndoable ? 'undoable' : 'irreversible',
    isGated: approval !== undefined || tool.tool?.isPlanned === true,
  };
}

/** Goes after a sentence which says that a call was undone. */
export function residueWords({ residue }: ActionStep): string {
  return residue === undefined ? '' : ` This stays: ${residue}`;
}

export function hadNoEffect({ tool, state }: AgentCall): boolean {
  return tool.effect.kind === 'read-only' || effectOf(state) === 'not-done';
}

/** Of a call that failed, and that the agent went on without. */
export function whatStands(call: AgentCall): string {
  const { tool, state } = call;
  if (state.skipped?.failure?.error === Errors.rejected) return 'A person refused this call, and it did not run.';
  if (hadNoEffect(call)) return NO_EFFECT;
  if (wasCleared(tool, state)) return `The call may have taken effect, so it has been undone.${residueWords(tool)}`;
  return 'The call may have taken effect, and cannot be undone. Do not repeat it.';
}
