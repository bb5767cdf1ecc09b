import type { Manifest, Step } from '../contract/manifest/manifest';
import { parsePath } from '../contract/manifest/paths';
import type { StepStanding } from '../runtime/protocol/step-standing';
import type { ModelPlan } from './plan-schema';

/** One block on the way down to a step, and which branch or item of it leads there. */
interface Turning {
  readonly block: Step;
  readonly way: string | number | undefined;
}

function routesOf(manifest: Manifest, steps: readonly StepStanding[]): Turning[][] {
  const blocks = new Map(
    manifest.steps.flatMap((block) => ('steps' in block ? block.steps.map((id) => [id, block] as const) : [])),
  );
  const replaced = new Map(
    manifest.steps.flatMap((step) =>
      step.onError.flatMap(({ fallback }) => (fallback ? [[fallback, step.id] as const] : [])),
    ),
  );
  const routeTo = (id: string, indices: readonly number[]): Turning[] => {
    const block = blocks.get(id);
    if (!block) return replaced.has(id) ? routeTo(replaced.get(id) as string, indices) : [];
    const way = block.kind === 'parallel' ? id : block.kind === 'loop' ? indices[block.loops.length] : undefined;
    return [...routeTo(block.id, indices), { block, way }];
  };
  return steps.map(({ path, step }) => routeTo(step.id, parsePath(path).indices));
}

/** Two branches, or two items that may run at once, have no order for their undos to reverse. */
function areConcurrent(a: readonly Turning[], b: readonly Turning[]): boolean {
  for (const [depth, { block, way }] of a.entries()) {
    if (b[depth]?.block !== block) return false;
    if (b[depth]?.way !== way) return block.kind === 'parallel' || (block.kind === 'loop' && block.concurrency > 1);
  }
  return false;
}

/** `steps` are in the order of undoing, and each of them is in the plan's order once. */
export function orderProblems(plan: ModelPlan, manifest: Manifest, steps: readonly StepStanding[]): string[] {
  if (manifest.rollback.order === 'parallel') return [];
  if (plan.rollback_ordering_constraint === 'parallel') {
    return ['rollback_ordering_constraint is "parallel", and the saga allows only "strict_reverse".'];
  }
  const routes = routesOf(manifest, steps);
  const places = steps.map(({ path }) => plan.execution_order.indexOf(path));
  return steps.flatMap(({ path }, at) => {
    const isOvertaken = (place: number, other: number): boolean =>
      other > at &&
      place < (places[at] as number) &&
      !areConcurrent(routes[at] as Turning[], routes[other] as Turning[]);
    const overtaker = steps[places.findIndex(isOvertaken)];
    return overtaker
      ? [`execution_order has "${overtaker.path}" before "${path}", which ran later and is undone first.`]
      : [];
  });
}
