import type { Rule } from '../rule';

export const awsWithoutResources: Rule = {
  id: 'aws-without-resources',
  severity: 'warning',
  fix: 'List the ARNs that it acts on under "resources", or write "resources: []" and grant them in CDK.',
  *find(file) {
    for (const [name, action] of Object.entries(file.spec.actions ?? {})) {
      if (!action?.aws || action.resources || file.isDamaged(['actions', name])) continue;
      yield {
        path: ['actions', name, 'aws'],
        message: `"${name}" names no resources, so it is not granted ${action.aws}.`,
      };
    }
  },
};
