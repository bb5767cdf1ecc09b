import { App, Stack } from 'aws-cdk-lib';
import { Template } from 'aws-cdk-lib/assertions';
import { Code, Function as LambdaFunction, Runtime } from 'aws-cdk-lib/aws-lambda';
import { withoutAssetHashes } from 'cdk-saga/testing';
import { expect, test } from 'vitest';

const DIGEST = 'ab'.repeat(32);

function stackWith(assetHash, memorySize = 128) {
  const stack = new Stack(new App(), 'Stack');
  const code = Code.fromAsset(__dirname, { assetHash });
  const props = { code, memorySize, runtime: Runtime.NODEJS_24_X, handler: 'a.b', environment: { DIGEST } };
  new LambdaFunction(stack, 'Function', props).addAlias('live');
  return stack;
}

test('a snapshot changes with the infrastructure, and not with the code', () => {
  const snapshot = withoutAssetHashes(stackWith('one'));
  expect(withoutAssetHashes(Template.fromStack(stackWith('two')))).toEqual(snapshot);
  expect(withoutAssetHashes(stackWith('one', 256))).not.toEqual(snapshot);
  expect(JSON.stringify(snapshot)).toContain(DIGEST);
});
