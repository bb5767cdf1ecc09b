import { expect, it } from 'vitest';
import { project, saga } from '../support/cli';
import { THREE } from '../support/sagas';
import { serveAws } from '../targets/loopback';

const REFUSAL = { severity: 'ERROR', code: 'MISSING_TRANSITION_TARGET', location: '/States/Open', message: 'No Next.' };

it('check --aws sends both machines to Step Functions, and plain check sends nothing', async () => {
  const service = await serveAws(() => [200, { result: 'OK', diagnostics: [] }]);
  const { file } = project(THREE);
  await saga('check', file);
  expect(service.requests).toEqual([]);
  expect((await saga('check', file, '--aws')).exit).toBe(0);
  const starts = service.requests.map(({ body }) => JSON.parse(JSON.parse(body).definition).StartAt);
  expect(starts).toEqual(['Open', 'Plan rollback']);
});

it("check --aws fails with the validator's reason", async () => {
  await serveAws((_request, _response, count) => [
    200,
    count === 2 ? { result: 'FAIL', diagnostics: [REFUSAL] } : { result: 'OK' },
  ]);
  const { exit, diagnostics } = await saga('check', project(THREE).file, '--aws', '--json');
  expect({ exit, errors: diagnostics.filter(({ severity }) => severity === 'error') }).toMatchObject({
    exit: 1,
    errors: [{ message: expect.stringMatching(/recovery machine.*\/States\/Open: No Next/) }],
  });
});

it('check --aws does not pass a saga that it could not ask about', async () => {
  await serveAws(() => [400, { __type: 'AccessDeniedException', message: 'Not allowed.' }]);
  expect(await saga('check', project(THREE).file, '--aws', '--json')).toMatchObject({
    exit: 2,
    message: expect.stringContaining('states:ValidateStateMachineDefinition'),
  });
});
