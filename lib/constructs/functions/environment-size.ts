import { Annotations, Stack } from 'aws-cdk-lib';
import type * as lambda from 'aws-cdk-lib/aws-lambda';
import { isObject } from '../../contract/data/json';

const MAX_BYTES = 4096;
/** A guess at a name or an ARN that is known only once the stack is deployed. */
const TOKEN_BYTES = 60;

function bytesOf(value: unknown, tokenBytes: number): number {
  if (typeof value === 'string') return Buffer.byteLength(value);
  const [, parts] = isObject(value) && Array.isArray(value['Fn::Join']) ? value['Fn::Join'] : [];
  return Array.isArray(parts) ? parts.reduce<number>((sum, part) => sum + bytesOf(part, tokenBytes), 0) : tokenBytes;
}

/** Lambda would refuse the function only in the middle of a deploy. */
export function limitEnvironment(created: lambda.Function): void {
  const validate = (): string[] => {
    const { environment } = created.node.defaultChild as lambda.CfnFunction;
    const variables = Object.entries(Stack.of(created).resolve(environment)?.variables ?? {});
    const total = (tokenBytes: number): number =>
      variables.flat().reduce<number>((sum, part) => sum + bytesOf(part, tokenBytes), 0);
    const [largest] = variables.toSorted(([, a], [, b]) => bytesOf(b, 0) - bytesOf(a, 0))[0] ?? [];
    const advice = `Lambda allows 4 KB. ${largest} is the largest: the "vars" prop travels in SAGA_VARS, so write large values in the saga's own "vars", or pass a name by which a handler reads them.`;
    if (total(0) > MAX_BYTES) return [`The function's environment has at least ${total(0)} bytes, and ${advice}`];
    if (total(TOKEN_BYTES) > MAX_BYTES) {
      const message = `The function's environment will have about ${total(TOKEN_BYTES)} bytes, and ${advice}`;
      Annotations.of(created).addWarningV2('cdk-saga:environment-size', message);
    }
    return [];
  };
  created.node.addValidation({ validate });
}
