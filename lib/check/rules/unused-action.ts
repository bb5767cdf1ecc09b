import { actionUses } from '../../spec/calls';
import type { Rule } from '../rule';

export const unusedAction: Rule = {
  id: 'unused-action',
  severity: 'warning',
  fix: 'Use it in a step or an undo, remove it, or keep it for open runs with "retired: true".',
  *find(file) {
    // The key that a step lost to a schema error may have been the use.
    if (file.steps.some(({ path }) => file.isDamaged(path))) return;
    const used = new Set(actionUses(file).map(({ name }) => name));
    for (const [name, action] of Object.entries(file.spec.actions ?? {})) {
      if (!used.has(name) && !action?.retired)
        yield { path: ['actions', name], onKey: true, message: `Nothing calls the action "${name}".` };
    }
  },
};
