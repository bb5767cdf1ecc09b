import { Errors, GATE_REFUSALS } from '../../contract/errors';
import type { ErrorRuleSpec } from '../../spec/schema';
import type { SagaFile, SpecStep } from '../../spec/tree';
import type { Rule } from '../rule';
import { rejectsOf, rulesOf } from '../step-traits';

function goesOnWithout({ then }: ErrorRuleSpec): boolean {
  return then === 'skip' || typeof then === 'object';
}

/** The step itself, or a block around it, that a rule would go on without after the step may have had its effect. */
function droppedWith(file: SagaFile, step: SpecStep, covered: SpecStep): SpecStep | undefined {
  const harmless = [...rejectsOf(file, step.spec), ...GATE_REFUSALS, Errors.expressionFailed];
  const mayFollowEffect = ({ errors }: ErrorRuleSpec): boolean => !errors?.every((name) => harmless.includes(name));
  if (rulesOf(step.spec).filter(goesOnWithout).some(mayFollowEffect)) return step;
  const apart = step.within.filter(({ block }) => !covered.within.some((around) => around.block === block));
  return apart.findLast(({ block }) => rulesOf(block.spec).some(goesOnWithout))?.block;
}

export const supersedesRollsBack: Rule = {
  id: 'supersedes-rolls-back',
  severity: 'warning',
  *find(file) {
    for (const step of file.steps) {
      const covered = file.byId.get(step.spec.supersedes ?? '');
      const dropped = covered && droppedWith(file, step, covered);
      if (!dropped) continue;
      const [id, name] = [step.spec.id, covered.spec.id];
      yield {
        path: [...step.path, 'supersedes'],
        related: [covered, dropped],
        message: `Undoing "${id}" takes "${name}" away too. So once "${id}" may have had its effect, the run cannot go on without "${dropped.spec.id}", and rolls back whatever its rule says.`,
        fix:
          dropped === step
            ? 'Skip or fall back only on errors listed under "rejects".'
            : `Move "${name}" into "${dropped.spec.id}", or "${id}" out of it.`,
      };
    }
  },
};
