import { isObject } from '../../contract/data/json';
import { analysesIn } from '../../spec/analyse';
import { type ActionUse, actionSpec, actionUses, type Effectful, findSpecOf } from '../../spec/calls';
import type { ActionSpec, FindSpec } from '../../spec/schema';
import type { Finding, Rule } from '../rule';
import { onlyReads } from '../step-traits';
import { seesOnlyRequest } from '../undo-requests';

type Problem = Omit<Finding, 'path'>;

const ALWAYS_THERE = 'An unknown step would be taken for done, and no undo would be believed.';

function writing(use: ActionUse, action: ActionSpec, uses: readonly ActionUse[]): Problem | undefined {
  const acts = ({ role, owner }: ActionUse): boolean =>
    role !== 'find' && role !== 'verify' && !(role === 'do' && owner?.spec.readOnly);
  const other = uses.find((each) => each.name === use.name && acts(each));
  const method = action.http?.method?.toUpperCase();
  const why = other
    ? `has an effect in "${other.owner?.step.spec.id}"`
    : action.http && !onlyReads(action) && method !== 'POST' && `is sent as ${method ?? 'POST, the default'}`;
  return why ? { message: `"${use.name}" ${why}, and a find is called freely, with no gate and no key.` } : undefined;
}

function neverMissing({ output, tolerates }: FindSpec, action: ActionSpec): Problem | undefined {
  // A map of fields is there whatever its fields come to.
  if (!seesOnlyRequest(action) || (output !== undefined && !isObject(output)) || tolerates?.length) return undefined;
  return {
    message: `Any answer of this target counts as a hit, an empty list of results inside an object too. ${ALWAYS_THERE}`,
    fix: 'List its "not found" under "tolerates", or pick the effect out of the answer with one expression in "output".',
  };
}

function alwaysMapped({ output }: FindSpec): Problem | undefined {
  const isConstant = output !== undefined && !analysesIn(output).some(({ variables }) => variables.has('output'));
  const fix = 'Write one expression over $output, which gives null or nothing when there is no effect.';
  return isConstant ? { message: `Its "output" does not read the answer. ${ALWAYS_THERE}`, fix } : undefined;
}

export const unfitFind: Rule = {
  id: 'unfit-find',
  severity: 'warning',
  fix: 'Name an action that only reads. An HTTP search that is a POST says "method: POST".',
  *find(file) {
    const uses = actionUses(file);
    for (const use of uses.filter(({ role }) => role === 'find')) {
      const [find, action] = [findSpecOf((use.owner as Effectful).spec) as FindSpec, actionSpec(file, use.name)];
      const problem = writing(use, action, uses) ?? alwaysMapped(find) ?? neverMissing(find, action);
      if (problem) yield { path: use.path, ...problem };
    }
  },
};
