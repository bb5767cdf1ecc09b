import { Aws } from 'aws-cdk-lib';
import { Grant, type IGrantable } from 'aws-cdk-lib/aws-iam';

const PROFILE_PREFIX = /^(us|us-gov|eu|apac|jp|au|ca|global)\./;

/** An inference profile may route to its model in any region, so the model is granted in all of them. */
export function grantModel(grantee: IGrantable, model: string): Grant {
  const arn = (region: string, account: string, resource: string): string =>
    `arn:${Aws.PARTITION}:bedrock:${region}:${account}:${resource}`;
  const own = (resource: string): string => arn(Aws.REGION, Aws.ACCOUNT_ID, resource);
  let resourceArns = [arn(Aws.REGION, '', `foundation-model/${model}`)];
  if (model.startsWith('arn:')) resourceArns = [model];
  else if (PROFILE_PREFIX.test(model)) {
    resourceArns = [
      own(`inference-profile/${model}`),
      arn('*', '', `foundation-model/${model.replace(PROFILE_PREFIX, '')}`),
    ];
  }
  return Grant.addToPrincipal({
    grantee,
    actions: ['bedrock:InvokeModel'],
    resourceArns: [...resourceArns, own('project/default')],
  });
}
