import { GATE_REFUSALS } from '../../contract/errors';
import type { Rule } from '../rule';

export const shadowedRule: Rule = {
  id: 'shadowed-rule',
  severity: 'warning',
  fix: 'The first match wins: put the narrower rule first, or remove one.',
  *find(file) {
    for (const { spec, path } of file.steps) {
      const taken = new Map<string, number>();
      let catchAll: number | undefined;
      for (const [index, { errors }] of (spec.onError ?? []).entries()) {
        const at = [...path, 'onError', index];
        if (file.isDamaged(at)) continue;
        if (!errors && catchAll !== undefined)
          yield { path: at, message: `This rule never applies, because rule ${catchAll + 1} matches every error.` };
        for (const [position, name] of (errors ?? []).entries()) {
          const earlier = taken.get(name) ?? (GATE_REFUSALS.includes(name) ? undefined : catchAll);
          if (earlier === undefined) taken.set(name, index);
          else if (earlier !== index)
            yield {
              path: [...at, 'errors', position],
              message: `${name} never gets here, because rule ${earlier + 1} matches it.`,
            };
        }
        if (!errors) catchAll ??= index;
      }
      if (spec.critical !== false || catchAll === undefined || spec.onError?.[catchAll]?.then === 'skip') continue;
      yield {
        path: [...path, 'critical'],
        onKey: true,
        message: `"${spec.id}" is never skipped, because rule ${catchAll + 1} matches every error first.`,
        fix: 'Give that rule "then: skip", or remove "critical: false".',
      };
    }
  },
};
