import { PLAN_PATH } from '../../contract/manifest/paths';
import type { Rule } from '../rule';

export const duplicateId: Rule = {
  id: 'duplicate-id',
  severity: 'error',
  *find(file) {
    for (const step of file.steps) {
      const { id } = step.spec;
      const path = [...step.path, 'id'];
      const first = file.byId.get(id);
      if (id === PLAN_PATH)
        yield { path, message: `"${id}" is reserved for the rollback plan's gate. Choose another id.` };
      else if (first && first !== step) {
        const { line } = file.source.diagnose(first.path, '', 'info', '');
        yield { path, message: `The step on line ${line} already has the id "${id}". Give each step its own.` };
      }
    }
  },
};
