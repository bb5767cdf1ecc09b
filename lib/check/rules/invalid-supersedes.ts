import { suggest } from '../../spec/diagnostic';
import { hiddenBecause, loopsAround, type SagaFile, type SpecStep } from '../../spec/tree';
import type { Rule } from '../rule';

function problemOf(file: SagaFile, step: SpecStep, name: string): string | undefined {
  const target = file.byId.get(name);
  if (!target) return `There is no step "${name}". ${suggest(name, file.byId.keys())}`;
  if (hiddenBecause(target, step) || loopsAround(target).length !== loopsAround(step).length) {
    return `"${name}" must run before this step, in the same loop and branch.`;
  }
  if (!step.spec.undo || !target.spec.undo)
    return `One undo can cover both only if this step and "${name}" each have an "undo".`;
  return undefined;
}

export const invalidSupersedes: Rule = {
  id: 'invalid-supersedes',
  severity: 'error',
  *find(file) {
    for (const step of file.steps) {
      const message = step.spec.supersedes && !file.isDamaged(step.path) && problemOf(file, step, step.spec.supersedes);
      if (message) yield { path: [...step.path, 'supersedes'], message };
    }
  },
};
