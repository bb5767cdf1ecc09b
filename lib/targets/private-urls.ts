import { InvalidRequest } from '../contract/targets';

export function isLoopback({ hostname }: URL): boolean {
  return /^(localhost|127(\.\d+){3}|\[::1\])$/.test(hostname);
}

/** Whether nobody on the way can read what is sent there. */
export function isPrivate(url: URL): boolean {
  return url.protocol === 'https:' || (url.protocol === 'http:' && isLoopback(url));
}

export function refuseSecretInClear(url: URL): void {
  if (!isPrivate(url)) throw new InvalidRequest(`A secret is not sent in the clear to ${url.origin}. Use https.`);
}
