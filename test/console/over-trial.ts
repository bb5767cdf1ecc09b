import { consoleApp } from '../../lib/console/app';
import { Trial } from '../support/trial';

/** The console's API over a trial, whose world keeps the effects. */
export async function consoleOver(yaml, faults = {}, settings = {}, deployment = {}) {
  const trial = new Trial(yaml, deployment);
  trial.faults = faults;
  await trial.run();
  const backend = {
    sagas: async () => [trial.deployment.ports],
    act: async (run, action) => {
      const result = await action(run);
      await trial.settle();
      return result;
    },
  };
  const app = consoleApp({ backend, state: '', operator: 'a@example.com', files: [], ...settings }, 'token', new Map());
  const ask = async (path, body) => {
    const headers = { host: 'localhost', authorization: 'Bearer token' };
    const request = {
      method: body ? 'POST' : 'GET',
      headers,
      body: body && JSON.stringify({ saga: 'trial', run: 'r1', ...body }),
    };
    return (await app.request(`/api${path}`, request)).json();
  };
  const preview = (intent, more) => ask('/preview', { intent, ...more });
  const act = async (intent, more) => ask('/act', { intent, basis: (await preview(intent, more)).basis, ...more });
  return { trial, ask, preview, act, view: () => ask('/run?saga=trial&run=r1') };
}
