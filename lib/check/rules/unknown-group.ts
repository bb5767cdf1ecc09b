import { effectfulsOf } from '../../spec/calls';
import { suggest } from '../../spec/diagnostic';
import { namesIn } from '../../spec/names';
import type { Rule } from '../rule';

export const unknownGroup: Rule = {
  id: 'unknown-group',
  severity: 'error',
  *find(file, root) {
    if (file.isDamaged(['approvers'])) return;
    const groups = namesIn(root, file, 'approvers');
    const named = [
      { group: file.spec.escalation?.to, path: ['escalation', 'to'] },
      ...effectfulsOf(file).map(({ spec, path }) => ({ group: spec.approval?.by, path: [...path, 'approval', 'by'] })),
      ...file.steps.flatMap(({ spec, path }) =>
        (spec.onError ?? []).map(({ notify }, index) => ({
          group: notify,
          path: [...path, 'onError', index, 'notify'],
        })),
      ),
    ];
    for (const { group, path } of named) {
      if (typeof group !== 'string' || groups.includes(group)) continue;
      yield {
        path,
        message: `There is no group "${group}". ${suggest(group, groups, 'Declare it under "approvers".')}`,
      };
    }
  },
};
