import type { RemovalPolicy } from 'aws-cdk-lib';
import type { IKey } from 'aws-cdk-lib/aws-kms';
import type { RetentionDays } from 'aws-cdk-lib/aws-logs';

/** For any log group that a saga makes. */
export interface LogSettings {
  readonly retention: RetentionDays;
  readonly removalPolicy: RemovalPolicy;
  readonly encryptionKey?: IKey;
}

/**
 * A service that logs elsewhere takes room in one small policy of the account, and when that is full, deploys fail.
 * `generated` is a name that AWS makes anew for each creation, so that a retained group is never in the way.
 */
export function vendedLogName(service: string, generated: string): string {
  return `/aws/vendedlogs/${service}/${generated}`;
}
