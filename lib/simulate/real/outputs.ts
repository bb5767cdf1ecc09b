import type { ActionStep } from '../../contract/manifest/manifest';
import { parsePath } from '../../contract/manifest/paths';
import type { CallRequest } from '../../runtime/core/ports';
import { Variables } from '../../runtime/values/variables';
import type { Stage } from '../stage';
import { isIdName } from '../stand-ins/made-ids';
import { type Field, fieldsIn } from '../world/request';
import type { Sight } from './probe';

function idsIn(found: Sight): Field[] {
  return fieldsIn(found).filter(({ place }) => isIdName(place.split('.').at(-1) as string));
}

function valueAt(answer: unknown, place: string): string | undefined {
  return fieldsIn(answer).find((field) => field.place === place)?.value;
}

/** Whether two answers give different ids in a field that the `find` knows the effect by. A request's own id is none. */
export function namesAnother(first: unknown, second: unknown, found: Sight): boolean {
  return idsIn(found).some(({ place, value }) => {
    const ids = [valueAt(first, place), valueAt(second, place)];
    return !ids.includes(undefined) && ids[0] !== ids[1] && ids.includes(value);
  });
}

/** Whether a second effect would show in the answer. An id that came with the request is the same for every copy. */
export function namesItsEffect({ input, context }: CallRequest, answer: unknown, found: Sight): boolean {
  const given = fieldsIn(input).map(({ value }) => value);
  return idsIn(found).some(
    ({ place, value }) => valueAt(answer, place) === value && !given.includes(value) && !value.includes(context.key),
  );
}

/** An answer that the step's conditions do not accept may be a polite no. */
export async function isAccepted(
  stage: Stage,
  step: ActionStep,
  { context }: CallRequest,
  output: unknown,
): Promise<boolean> {
  if (!step.check && !step.until) return true;
  const run = await stage.run();
  if (!run) return false;
  const items = parsePath(context.step).indices.map((index) => ({ index }));
  const [variables, local] = [new Variables(run, step, items), { key: context.key, output }];
  for (const condition of [step.until?.condition, step.check])
    if (!(await variables.holds(condition, local).catch(() => false))) return false;
  return true;
}
