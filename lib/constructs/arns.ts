import { ArnFormat, Stack, Token } from 'aws-cdk-lib';
import type { Construct } from 'constructs';

/** A name that starts with a token is taken for one. */
export function isArn(name: string): boolean {
  return name.startsWith('arn:') || (name.startsWith('${Token') && Token.isUnresolved(name));
}

/** In the scope's account and region, of a service that puts a colon before a resource's name. */
export function colonArn(scope: Construct, service: string, resource: string, resourceName: string): string {
  return Stack.of(scope).formatArn({ service, resource, resourceName, arnFormat: ArnFormat.COLON_RESOURCE_NAME });
}

/** What to allow for a secret's name or ARN. Secrets Manager ends an ARN with six characters of its own. */
export function secretArns(scope: Construct, name: string): string[] {
  return isArn(name) ? [name, `${name}-??????`] : [colonArn(scope, 'secretsmanager', 'secret', `${name}-??????`)];
}
