import { isHighRisk } from '../../contract/manifest/lookup';
import { effectfulsOf } from '../../spec/calls';
import type { Rule } from '../rule';

export const agentWaiver: Rule = {
  id: 'agent-waiver',
  severity: 'error',
  *find(file, root) {
    const risk = [root.spec.risk, file.spec.risk].find(isHighRisk);
    for (const { spec, path, isTool } of risk ? effectfulsOf(file) : []) {
      // A condition is a waiver too, and one that the model's own arguments may decide.
      const { waived, when = true } = spec.approval ?? {};
      const key = waived ? 'waived' : when === true ? undefined : 'when';
      if (!isTool || !spec.irreversible || !key) continue;
      yield {
        path: [...path, 'approval', key],
        onKey: true,
        message: `At ${risk} risk a model may not call the irreversible "${spec.do}" unless a person approves each call. Remove "${key}", or make this a step of its own after the agent.`,
      };
    }
  },
};
