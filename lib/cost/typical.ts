import { withRecordedWait } from '../compile/express';
import { machinesOf } from '../compile/machines';
import { expressionIn } from '../contract/data/expression';
import type { Json, JsonObject } from '../contract/data/json';
import { outsideAgentsOf } from '../contract/manifest/lookup';
import type { ActionStep, Manifest, Step, Template } from '../contract/manifest/manifest';
import type { Deployed } from '../local/deployment';

/** By the key that holds it, what an expression is taken to give. Any other gives an object. */
const ANSWERS: Readonly<Record<string, Json>> = {
  when: true,
  check: true,
  condition: true,
  exclude: [],
  goal: 'A goal',
  until: '1s',
};

function isTemplate(value: unknown): value is Template {
  return Array.isArray((value as Template | null)?.uses) && Array.isArray((value as Template).steps);
}

/** It has each sensitive field, so that what holds it is encrypted as in a real run. */
export function typicalInput({ sensitive }: Manifest): JsonObject {
  return Object.fromEntries(sensitive.map((name, at) => [name, `sensitive-value-${at}`]));
}

function answerTo(key: string, { uses }: Template, manifest: Manifest): Json {
  return ANSWERS[key] ?? (key === 'with' && uses.includes('input') ? typicalInput(manifest) : {});
}

function typicalStep(step: Step, items: number): Step {
  if (step.kind === 'child') return { ...step, input: undefined };
  if (step.kind === 'agent') return { ...step, output: undefined };
  if (step.kind === 'fail') return { ...step, when: step.when && { ...step.when, value: false } };
  if (step.kind !== 'loop') return step;
  return {
    ...step,
    items: { ...step.items, value: Array.from({ length: Math.min(items, step.maxItems) }, () => ({})) },
  };
}

/**
 * The saga with a constant for each expression, so that it runs without an input: every condition holds but a `fail`
 * step's, and every loop has `items` items. An expression keeps its list of what it reads, so the ledger is read as
 * often as before.
 */
export function typicalSaga(given: Manifest, items: number, isExpress: boolean): Deployed {
  const constant: Manifest = JSON.parse(JSON.stringify(given), (key, value) => {
    if (key === 'inputSchema' || key === 'outputSchema') return undefined;
    const isConstantWait = key === 'until' && isTemplate(value) && expressionIn(value.value) === undefined;
    return isTemplate(value) && !isConstantWait ? { ...value, value: answerTo(key, value, given) } : value;
  });
  const manifest = {
    ...constant,
    input: undefined,
    key: undefined,
    deadlineMs: undefined,
    planner: undefined,
    actions: constant.actions.map((action) => ({ ...action, input: undefined })),
    express: isExpress || undefined,
    steps: constant.steps.map((step) => typicalStep(isExpress ? withRecordedWait(step) : step, items)),
  };
  return { manifest, ...machinesOf(manifest) };
}

/** The step whose failure leaves most to undo: the last that always runs while everything can still be taken back. */
export function stepToFail({ steps }: Manifest): Step | undefined {
  const fallbacks = new Set(steps.flatMap((step) => step.onError.map((rule) => rule.fallback)));
  const actions = steps.filter((step): step is ActionStep => step.kind === 'action' && !fallbacks.has(step.id));
  const final = actions.findIndex((step) => step.pastPivot || (step.effect.kind === 'irreversible' && !step.tool));
  const rollsBack = (step: ActionStep): boolean =>
    !step.tool && step.sealedBy.length === 0 && step.onError.every((rule) => rule.errors || rule.then === 'rollback');
  const failing = actions.slice(0, final < 0 ? undefined : final).findLast(rollsBack);
  return failing ?? actions.find((step) => !step.tool) ?? outsideAgentsOf({ steps }).at(-1);
}
