import { actionOf, agentsOf, toolsOf, undoCalls, undoHonoursKeys } from '../contract/manifest/lookup';
import type { ActionStep, Manifest } from '../contract/manifest/manifest';

/** `no-undo` is a step from the pivot on that states nothing. */
export type Side = 'read-only' | 'authored-undo' | 'planned-undo' | 'gated' | 'waived' | 'no-undo';

export interface BoundaryRow {
  /** The step's path, with `[]` for any item or call. */
  readonly step: string;
  readonly action: string;
  readonly isTool: boolean;
  readonly side: Side;
  /** What stands between a wrong call and a lasting effect. */
  readonly safeguard: string;
  /** What a wrong call could leave behind even after a rollback. */
  readonly leaves: string;
  /** Of a step with an effect: whether its `find` confirms what became of it, or that is assumed. */
  readonly evidence?: 'confirmed' | 'assumed';
  readonly find?: string;
  /** What one wrong call could do, in its action's own words. */
  readonly blastRadius?: string;
  /** Of a tool: the most calls in one use of its agent. */
  readonly maxCalls?: number;
}

export interface Boundary {
  readonly saga: string;
  readonly risk: Manifest['risk'];
  readonly steps: readonly BoundaryRow[];
  readonly caveat: string;
}

const CAVEAT =
  'Undoing each step or tool does not undo an effect that only their combination produces, such as data that one call read and another sent. Nor is a wrong call undone unless something notices: a failure, a check, or a person who runs "saga undo".';

function sideOf({ effect, approval }: ActionStep): Side {
  if (effect.kind === 'irreversible') return approval && approval.when?.value !== false ? 'gated' : 'waived';
  return ({ 'read-only': 'read-only', undo: 'authored-undo', choose: 'planned-undo', unstated: 'no-undo' } as const)[
    effect.kind
  ];
}

function remedyOf({ effect, tool }: ActionStep): string | undefined {
  if (effect.kind === 'undo')
    return `undone by ${effect.undo.action}${tool?.isPlanned ? ', which the model confirms first' : ''}`;
  if (effect.kind === 'irreversible') return effect.mitigate && `mitigated by ${effect.mitigate.action}`;
  if (effect.kind !== 'choose') return undefined;
  const options = effect.options.map(({ action }) => action + (action === effect.default ? ' (default)' : ''));
  return `a model chooses ${options.join(' or ')} ${tool ? 'before each call' : 'at rollback'}`;
}

function safeguardOf(step: ActionStep): string {
  const { approval, waiver, check } = step;
  const condition = approval?.when ? ` unless ${approval.when.value} is false` : '';
  return [
    approval &&
      `approved by ${approval.quorum > 1 ? `${approval.quorum} of ` : ''}${approval.by ?? 'any operator'}${condition}`,
    waiver && `no approval: ${waiver}`,
    remedyOf(step),
    check && `checked by ${check.value}`,
  ]
    .filter(Boolean)
    .join('; ');
}

function leftBy(manifest: Manifest, step: ActionStep): string {
  const { effect, residue, pastPivot } = step;
  if (effect.kind === 'read-only') return 'nothing';
  if (effect.kind === 'irreversible') return `its whole effect: ${effect.reason}`;
  if (pastPivot) return 'its whole effect: nothing is undone past the pivot';
  const unplanned =
    effect.kind === 'choose' && !effect.default && 'its whole effect, for a person to undo, if no valid plan comes';
  const unrepeated =
    undoCalls(step).some((call) => !undoHonoursKeys(manifest, call)) &&
    'its whole effect, for a person to check, if its undo ends unknown: that is not repeated';
  return [residue, unplanned, unrepeated].filter(Boolean).join('; ') || 'nothing, once undone';
}

function evidenceOf({ effect, find }: ActionStep): BoundaryRow['evidence'] {
  if (effect.kind === 'read-only') return undefined;
  return find ? 'confirmed' : 'assumed';
}

/** The line between what a rollback can take back and what it cannot, as the compiler fixed it. */
export function boundaryOf(manifest: Manifest): Boundary {
  const limits = new Map(
    agentsOf(manifest).flatMap((agent) =>
      toolsOf(manifest, agent).map(
        (tool) => [tool, Math.min(tool.tool?.maxCalls ?? agent.maxCalls, agent.maxCalls)] as const,
      ),
    ),
  );
  const steps = manifest.steps
    .filter((step) => step.kind === 'action')
    .map((step) => ({
      step: step.loops.map((loop) => `${loop}[].`).join('') + step.id,
      action: step.call.action,
      isTool: step.tool !== undefined,
      side: sideOf(step),
      safeguard: safeguardOf(step),
      leaves: leftBy(manifest, step),
      evidence: evidenceOf(step),
      find: step.find?.action,
      blastRadius: actionOf(manifest, step.call.action).blastRadius,
      maxCalls: limits.get(step),
    }));
  return { saga: manifest.saga, risk: manifest.risk, steps, caveat: CAVEAT };
}
