import { findStep, stepOf } from './lookup';
import type { ActionStep, Manifest, Step } from './manifest';

/** The path of the plan gate; no step may have it as its id. */
export const PLAN_PATH = 'plan';

/** `indices` may be longer than the step is deep, as when a loop item reads a step ahead of its loop. */
export function pathOf(step: Pick<Step, 'id' | 'loops'>, indices: readonly number[]): string {
  return step.loops.map((loop, depth) => `${loop}[${indices[depth]}].`).join('') + step.id;
}

export function parsePath(path: string): { id: string; indices: number[] } {
  const last = path.lastIndexOf('].');
  if (last < 0) return { id: path, indices: [] };
  return { id: path.slice(last + 2), indices: [...path.matchAll(/\[(\d+)\]/g)].map((match) => Number(match[1])) };
}

/** Where a verification's attempts are recorded. No id has a colon, so it cannot be a step's path. */
export function verificationPath(round: number, index: number): string {
  return `verify:${round}:${index}`;
}

/** Sorts as the run goes forward: by place in the spec, and within a loop by item. */
export function positionOf(manifest: Manifest, step: Step, indices: readonly number[]): number[] {
  return [
    ...step.loops.flatMap((loop, depth) => [stepOf(manifest, loop).position, indices[depth] ?? 0]),
    step.position,
  ];
}

export function comparePositions(a: readonly number[], b: readonly number[]): number {
  for (let at = 0; at < Math.min(a.length, b.length); at++) {
    if (a[at] !== b[at]) return (a[at] as number) - (b[at] as number);
  }
  return a.length - b.length;
}

export function isToolCall(manifest: Pick<Manifest, 'steps'>, path: string): boolean {
  return actionStepAt(manifest, path)?.tool !== undefined;
}

export function actionStepAt(manifest: Pick<Manifest, 'steps'>, path: string): ActionStep | undefined {
  const step = findStep(manifest, parsePath(path).id);
  return step?.kind === 'action' ? step : undefined;
}
