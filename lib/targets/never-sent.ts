import { Errors, SagaError } from '../contract/errors';

function neverConnected(error: unknown): boolean {
  // A name with several addresses fails once for each.
  if (error instanceof AggregateError) return error.errors.every(neverConnected);
  if (!(error instanceof Error)) return false;
  const { syscall, code } = error as NodeJS.ErrnoException;
  const isBlockedPort = error.message === 'bad port';
  return syscall === 'connect' || syscall === 'getaddrinfo' || code === 'UND_ERR_CONNECT_TIMEOUT' || isBlockedPort;
}

/** Whether a target's failure shows that no request left. What a function or a handler says of itself never does. */
export function wasNeverSent(error: unknown): boolean {
  if (!(error instanceof SagaError)) return neverConnected(error);
  return error.name === Errors.secretUnavailable || neverConnected(error.cause);
}
