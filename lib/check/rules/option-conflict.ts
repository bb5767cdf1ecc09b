import { type Effectful, effectfulsOf, findSpecOf, longForm } from '../../spec/calls';
import type { SagaFile, SpecStep } from '../../spec/tree';
import { canFail } from '../../spec/tree';
import type { Finding, Rule } from '../rule';

/** A key, whether it is wrong as written, and why. */
type Conflict = readonly [key: string, isWrong: unknown, message: string];

function effectConflicts({ spec, step }: Effectful, root: SagaFile): Conflict[] {
  const undo = longForm(spec.undo ?? {});
  const find = findSpecOf(spec);
  const hasPlanner = root.spec.planner || step.kind === 'agent';
  return [
    [
      'mitigate',
      spec.mitigate && !spec.irreversible,
      '"mitigate" is for an irreversible step. Use "undo", or say why the step is irreversible.',
    ],
    [
      'residue',
      spec.residue && !spec.undo,
      '"residue" says what an undo leaves behind. Add "undo", or use "irreversible".',
    ],
    ['find', find && spec.readOnly, 'A read-only step has no effect to find. Remove "find".'],
    [
      'find',
      find && [spec.do, undo.do, longForm(spec.mitigate ?? {}).do, ...(undo.choose ?? [])].includes(find.do),
      `"${find?.do}" also does or undoes this step, so it cannot look for its effect. Name an action that only reads.`,
    ],
    ['until', spec.until && !spec.readOnly, '"until" repeats a step, so the step must be "readOnly: true".'],
    ['every', spec.every && !spec.until, '"every" spaces the polls of "until". Add "until".'],
    ['maxPolls', spec.maxPolls && !spec.until, '"maxPolls" limits the polls of "until". Add "until".'],
    [
      'pivot',
      spec.pivot && spec.readOnly,
      'A read-only step has no effect, so it cannot be a pivot. Move "pivot" to the step that has.',
    ],
    [
      'approval',
      spec.approval?.waived && Object.keys(spec.approval).length > 1,
      'A waived gate asks nobody. Keep "waived" alone, or remove it.',
    ],
    ['undo', spec.undo && !undo.do === !undo.choose, 'An undo has either "do" or "choose". Give it one of them.'],
    [
      'undo',
      undo.default && !undo.choose?.includes(undo.default),
      `The default "${undo.default}" must be one of the actions under "choose".`,
    ],
    [
      'undo',
      undo.choose && !undo.default && !hasPlanner,
      'Nothing could ever choose this undo. Add a "default", or a "planner".',
    ],
  ];
}

function ruleFindings({ spec, kind, path }: SpecStep): Finding[] {
  const isBlock = !canFail(kind);
  return (spec.onError ?? []).flatMap((rule, index) => {
    const key = isBlock && rule.then === 'escalate' ? 'then' : kind !== 'action' && rule.retry ? 'retry' : undefined;
    const message = 'Only a step that calls an action can be tried again. Put this rule on such a step.';
    return key && kind ? [{ path: [...path, 'onError', index, key], message }] : [];
  });
}

export const optionConflict: Rule = {
  id: 'option-conflict',
  severity: 'error',
  *find(file, root) {
    for (const owner of effectfulsOf(file)) {
      for (const [key, isWrong, message] of effectConflicts(owner, root)) {
        const path = [...owner.path, key];
        if (isWrong && !file.isDamaged(owner.path) && !file.isDamaged(path)) yield { path, onKey: true, message };
      }
    }
    yield* file.steps.flatMap(ruleFindings);
  },
};
