import type { Json } from '../../contract/data/json';
import { findStep } from '../../contract/manifest/lookup';
import { parsePath } from '../../contract/manifest/paths';
import type { Run } from '../core/run';
import { TOP_LEVEL, Variables } from './variables';

/** What `$input` means at a path: the run's input, or that of the child saga around it. */
export async function sagaInputAt(run: Run, path: string): Promise<Json> {
  const { id, indices } = parsePath(path);
  const items = indices.map((index) => ({ index }));
  const variables = new Variables(run, findStep(run.manifest, id) ?? TOP_LEVEL, items);
  return (await variables.evaluate({ value: '{% $input %}', uses: ['input'], steps: [] })) ?? null;
}
