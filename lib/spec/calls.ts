import { own } from '../contract/data/json';
import { TARGET_TRAITS } from '../contract/manifest/kinds';
import type { Target } from '../contract/manifest/manifest';
import type { ActionSpec, CallSpec, FindSpec, SagaSpec, StepSpec, ToolSpec } from './schema';
import type { Path } from './text/source';
import type { SagaFile, SpecStep } from './tree';

export const TARGET_KEYS = Object.keys(TARGET_TRAITS) as Target['kind'][];

/** An action that names no target is an export of `handlers`. */
export function targetKindOf(action: ActionSpec): Target['kind'] {
  return TARGET_KEYS.find((key) => action[key] !== undefined) ?? 'handler';
}

/** An existing machine has an input of its own, and so is not sent an envelope unless it asks for one. */
export function isBare(action: ActionSpec): boolean {
  return (action.payload ?? (action.stateMachine === undefined ? 'envelope' : 'bare')) === 'bare';
}

/** MCP has no idempotency key, so a tool is taken to ignore ours until the saga says otherwise. */
export function ignoresKeys(action: ActionSpec): boolean {
  return action.mcp !== undefined;
}

export function isIdempotent(file: SagaFile, spec: Effectful['spec']): boolean {
  const usual = !spec.irreversible && !ignoresKeys(actionSpec(file, spec.do ?? ''));
  return spec.readOnly === true || (spec.idempotent ?? usual);
}

/** An action step, or an agent's tool: whatever calls an action and states its effect. */
export interface Effectful {
  readonly spec: Partial<StepSpec & ToolSpec>;
  readonly path: Path;
  /** The step itself, or the tool's agent. */
  readonly step: SpecStep;
  readonly isTool: boolean;
}

export function effectfulsOf(file: SagaFile): Effectful[] {
  return file.steps.flatMap((step): Effectful[] => {
    if (step.kind === 'action') return [{ spec: step.spec, path: step.path, step, isTool: false }];
    const tools = step.spec.agent?.tools ?? [];
    return tools.map((spec, index) => ({ spec, path: [...step.path, 'agent', 'tools', index], step, isTool: true }));
  });
}

/** The long form of a call that may be written as just a name. */
export function longForm(call: string | CallSpec): CallSpec {
  return typeof call === 'string' ? { do: call } : call;
}

export function findSpecOf({ find }: Effectful['spec']): FindSpec | undefined {
  return typeof find === 'string' ? { do: find } : find;
}

/** The calls that follow up a step's own, by their keys. */
export function followUpSpecs(spec: Effectful['spec']): Record<'undo' | 'mitigate' | 'find', CallSpec | undefined> {
  return { undo: longForm(spec.undo ?? {}), mitigate: longForm(spec.mitigate ?? {}), find: findSpecOf(spec) };
}

export function verifications(spec: SagaSpec): { call: string | CallSpec; path: Path }[] {
  const verify = spec.rollback?.verify ?? [];
  if (typeof verify === 'string') return [{ call: verify, path: ['rollback', 'verify'] }];
  return verify.map((call, index) => ({ call, path: ['rollback', 'verify', index] }));
}

export interface ActionUse {
  readonly name: string;
  readonly path: Path;
  readonly role: 'do' | 'undo' | 'choice' | 'mitigate' | 'find' | 'verify';
  readonly owner?: Effectful;
}

function usesIn(
  call: string | CallSpec | undefined,
  path: Path,
  role: ActionUse['role'],
  owner?: Effectful,
): ActionUse[] {
  if (typeof call !== 'object') return call === undefined ? [] : [{ name: call, path, role, owner }];
  const choices = (call.choose ?? []).flatMap((name, index) =>
    usesIn(name, [...path, 'choose', index], 'choice', owner),
  );
  return [...usesIn(call.do, [...path, 'do'], role, owner), ...choices];
}

/** Every place where a file names an action. */
export function actionUses(file: SagaFile): ActionUse[] {
  const byOwners = effectfulsOf(file).flatMap((owner) =>
    (['do', 'undo', 'mitigate', 'find'] as const).flatMap((role) =>
      usesIn(owner.spec[role], [...owner.path, role], role, owner),
    ),
  );
  return [...byOwners, ...verifications(file.spec).flatMap(({ call, path }) => usesIn(call, path, 'verify'))];
}

export function retiredActions({ spec }: SagaFile): string[] {
  return Object.entries(spec.actions ?? {}).flatMap(([name, action]) => (action?.retired ? name : []));
}

export function actionSpec(file: SagaFile, name: string): ActionSpec {
  return own(file.spec.actions, name) ?? {};
}

/** Where an action's code is; nothing if it has another kind of target, or the saga has no `handlers`. */
export function handlerOf(file: SagaFile, name: string): { module: string; export: string } | undefined {
  const action = actionSpec(file, name);
  if (action.handler !== undefined) {
    const [, module = '', exported = name] = /^(.*?)(?:#([\w$]+))?$/s.exec(action.handler) ?? [];
    return { module, export: exported };
  }
  const isElsewhere = targetKindOf(action) !== 'handler';
  return isElsewhere || file.spec.handlers === undefined ? undefined : { module: file.spec.handlers, export: name };
}
