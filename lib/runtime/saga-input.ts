import type { Json } from '../contract/json';
import { findStep } from '../contract/lookup';
import { parsePath } from '../contract/paths';
import type { Run } from './run';
import { Scope, TOP_LEVEL } from './scope';

/** What `$input` means at a path: the run's input, or that of the child saga around it. */
export async function sagaInputAt(run: Run, path: string): Promise<Json> {
  const { id, indices } = parsePath(path);
  const items = indices.map((index) => ({ index }));
  const scope = new Scope(run, findStep(run.manifest, id) ?? TOP_LEVEL, items);
  return (await scope.evaluate({ value: '{% $input %}', uses: ['input'], steps: [] })) ?? null;
}
