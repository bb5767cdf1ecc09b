import { mockClient } from 'aws-sdk-client-mock';
import { onTestFinished } from 'vitest';

/** Answers for every client of this class, until the test ends. */
export function mockedClient(Client) {
  const mock = mockClient(Client);
  onTestFinished(() => mock.restore());
  return mock;
}
