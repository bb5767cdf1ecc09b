import { createServer } from 'node:http2';
import { BedrockRuntimeClient } from '@aws-sdk/client-bedrock-runtime';
import { Stack } from 'aws-cdk-lib';
import { Template } from 'aws-cdk-lib/assertions';
import { Role, ServicePrincipal } from 'aws-cdk-lib/aws-iam';
import { describe, expect, it, onTestFinished } from 'vitest';
import { grantModel } from '../../lib/constructs/functions/bedrock-grant';
import { ask } from '../../lib/model/ask';
import { bedrockConverse } from '../../lib/model/converse';

/** Asks through the real SDK. Each answer is a status or `hang`. */
async function askThroughSdk(answers, timeoutMs) {
  const [paths, records] = [[], []];
  const server = createServer((request, response) => {
    const status = answers[paths.push(request.url) - 1];
    if (status === 'hang') return;
    response.writeHead(status, status === 200 ? {} : { 'x-amzn-errortype': 'ThrottlingException' });
    const output = { message: { role: 'assistant', content: [{ text: '{"ok":true}' }] } };
    response.end(JSON.stringify({ output, stopReason: 'end_turn', usage: { inputTokens: 7, outputTokens: 3 } }));
  });
  await new Promise((ready) => server.listen(0, '127.0.0.1', ready));
  const client = new BedrockRuntimeClient({ endpoint: `http://127.0.0.1:${server.address().port}` });
  onTestFinished(() => {
    client.destroy();
    server.close();
  });
  const question = {
    model: 'us.model:0',
    prompt: { instructions: 'Answer.', data: 'Well?', version: 'v' },
    repairs: 1,
    timeoutMs,
  };
  const result = await ask({
    ...question,
    converse: bedrockConverse(client),
    validate: (value) => ({ value }),
    record: async (call) => records.push(call),
  });
  return { result, paths, records };
}

describe('the Bedrock client', () => {
  it('retries throttling within one recorded call', async () => {
    const { result, paths, records } = await askThroughSdk([429, 200], 60_000);
    expect({ result, paths }).toEqual({
      result: { value: { ok: true } },
      paths: Array(2).fill('/model/us.model%3A0/converse'),
    });
    expect(records).toMatchObject([{ inputTokens: 7, outputTokens: 3, reply: '{"ok":true}', problems: [] }]);
  });

  it('gives up on a server that never answers', async () => {
    expect((await askThroughSdk(['hang'], 200)).result.problems).toEqual([expect.stringContaining('TimeoutError')]);
  });
});

describe('the grant of a model', () => {
  function granted(model, guardrail?) {
    const stack = new Stack();
    grantModel(new Role(stack, 'Role', { assumedBy: new ServicePrincipal('lambda.amazonaws.com') }), model, guardrail);
    const [policy] = Object.values(Template.fromStack(stack).findResources('AWS::IAM::Policy'));
    const text = (arn) =>
      (arn['Fn::Join']?.[1] ?? [arn])
        .map((part) => part.Ref?.slice(5) ?? part)
        .join('')
        .replace(/^arn:\w+:bedrock:/, '');
    return policy.Properties.PolicyDocument.Statement.flatMap(({ Action, Resource, Condition }) =>
      [Resource]
        .flat()
        .map(
          (arn) =>
            `${Action.slice(8)} ${text(arn)}${Condition ? ` through ${text(Condition.StringEquals['bedrock:InferenceProfileArn'])}` : ''}`,
        ),
    ).filter((line) => !line.endsWith('project/default'));
  }

  it("reaches a profile's model in any region, but only through the profile", () => {
    expect(granted('global.acme.big-v1:0')).toEqual([
      'InvokeModel *::foundation-model/acme.big-v1:0 through Region:AccountId:inference-profile/global.acme.big-v1:0',
      'InvokeModel Region:AccountId:inference-profile/global.acme.big-v1:0',
    ]);
    const profile = 'eu-west-1:111122223333:application-inference-profile/abc';
    expect(granted(`arn:aws:bedrock:${profile}`)).toEqual([
      `InvokeModel *::foundation-model/* through ${profile}`,
      `InvokeModel ${profile}`,
    ]);
  });

  it('reaches a plain model in its own region, and its guardrail', () => {
    expect(granted('acme.big', { id: 'gr1', version: '1' })).toEqual([
      'ApplyGuardrail Region:AccountId:guardrail/gr1',
      'ApplyGuardrail *:AccountId:guardrail-profile/*',
      'InvokeModel Region::foundation-model/acme.big',
    ]);
  });
});
