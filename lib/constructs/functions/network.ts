import { type ISecurityGroup, SecurityGroup } from 'aws-cdk-lib/aws-ec2';
import type { FunctionOptions } from 'aws-cdk-lib/aws-lambda';
import type { Construct } from 'constructs';
import { digest } from '../../contract/data/keys';

type Placed = Pick<FunctionOptions, 'vpc' | 'securityGroups' | 'allowAllOutbound' | 'allowAllIpv6Outbound'>;

const owners = new WeakSet<Construct>();

/** Has the functions under `scope` share their security groups. Lambda makes network interfaces for each group. */
export function shareSecurityGroups(scope: Construct): void {
  owners.add(scope);
}

/** The settings, with the group that the saga's functions in that VPC share, unless they name their own. */
export function withSecurityGroup<Props extends Placed>(scope: Construct, props: Props): Props {
  const { vpc, securityGroups, allowAllOutbound, allowAllIpv6Outbound } = props;
  const owner = scope.node.scopes.findLast((each) => owners.has(each)) as Construct | undefined;
  if (!vpc || securityGroups || !owner) return props;
  const id = `Functions${digest(vpc.node.path, `${allowAllOutbound ?? true}`, `${allowAllIpv6Outbound ?? false}`).slice(0, 6)}`;
  const group =
    (owner.node.tryFindChild(id) as ISecurityGroup | undefined) ??
    new SecurityGroup(owner, id, { vpc, allowAllOutbound, allowAllIpv6Outbound });
  return { ...props, securityGroups: [group], allowAllOutbound: undefined, allowAllIpv6Outbound: undefined };
}
