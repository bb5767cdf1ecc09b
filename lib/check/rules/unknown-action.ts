import { own } from '../../contract/data/json';
import { actionSpec, actionUses, handlerOf, retiredActions, TARGET_KEYS } from '../../spec/calls';
import { suggest } from '../../spec/diagnostic';
import { inspectModule } from '../../spec/modules';
import type { Rule } from '../rule';

export const unknownAction: Rule = {
  id: 'unknown-action',
  severity: 'error',
  *find(file) {
    const { handlers, actions } = file.spec;
    for (const { name, path } of [
      ...actionUses(file),
      ...retiredActions(file).map((name) => ({ name, path: ['actions', name] })),
    ]) {
      const action = actionSpec(file, name);
      if (TARGET_KEYS.some((key) => action[key] !== undefined) || file.isDamaged(['actions', name])) continue;
      const exports = handlers === undefined ? [] : inspectModule(file, handlers).exports;
      if (!exports || exports.includes(name) || (!handlerOf(file, name) && file.isDamaged([]))) continue;
      const others = [...exports, ...Object.keys(actions ?? {})].filter((other) => other !== name);
      const where =
        handlers === undefined
          ? 'Name a module under "handlers", or give it a target under "actions".'
          : `Export it from ${handlers}.`;
      const isDeclared = own(actions, name) !== undefined;
      yield {
        path,
        message: isDeclared
          ? `The action "${name}" has no target. ${where}`
          : `There is no action "${name}". ${suggest(name, others, where)}`,
      };
    }
  },
};
