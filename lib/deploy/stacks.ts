import { CloudFormationClient, DescribeStacksCommand } from '@aws-sdk/client-cloudformation';
import { BOUNDED_REQUESTS } from '../contract/aws-requests';
import { ADDRESS_OUTPUT } from '../contract/deployment';
import type { StackState } from './guard';

/** By its name or its id. */
export async function describeStack(StackName: string): Promise<StackState> {
  const { Stacks } = await new CloudFormationClient(BOUNDED_REQUESTS).send(new DescribeStacksCommand({ StackName }));
  const { StackStatus = '', Outputs = [] } = Stacks?.[0] ?? {};
  const addresses = Outputs.filter(({ Description }) => Description === ADDRESS_OUTPUT);
  return { status: StackStatus, sagas: addresses.map(({ OutputValue = '' }) => JSON.parse(OutputValue)) };
}
