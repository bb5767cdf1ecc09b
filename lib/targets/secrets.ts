import { MINUTE_MS } from '../contract/data/durations';
import { isObject } from '../contract/data/json';
import { Errors, messageOf, SagaError } from '../contract/errors';
import { InvalidRequest, regionOf } from '../contract/targets';
import type { Sdk } from './sdk';

export type ReadSecret = (name: string, signal: AbortSignal) => Promise<string>;

export function secretsManager(sdk: Sdk): ReadSecret {
  return async (SecretId, signal) => {
    const call = { service: 'secrets-manager', operation: 'getSecretValue', parameters: { SecretId } };
    const { SecretString } = await sdk.send({ ...call, region: regionOf(SecretId) }, signal);
    if (typeof SecretString !== 'string') throw new Error('It holds no text.');
    return SecretString;
  };
}

export type Credentials = Readonly<Record<string, string>>;

/** A token, a whole Authorization value, `{ username, password }`, or a JSON object of headers. */
function credentialsIn(name: string, secret: string): Credentials {
  const text = secret.trim();
  if (text !== '' && !text.startsWith('{')) return { authorization: text.includes(' ') ? text : `Bearer ${text}` };
  let fields: unknown;
  try {
    fields = JSON.parse(text);
  } catch {
    // The parser's message would quote the secret.
  }
  if (isObject(fields) && typeof fields.username === 'string' && typeof fields.password === 'string') {
    return { authorization: `Basic ${Buffer.from(`${fields.username}:${fields.password}`).toString('base64')}` };
  }
  if (isObject(fields) && Object.values(fields).every((value) => typeof value === 'string')) {
    return fields as Credentials;
  }
  throw new InvalidRequest(`The secret ${name} must be a token, or a JSON object whose values are text.`);
}

const FRESH_MS = 5 * MINUTE_MS;
const QUOTED_CHARS = 300;

/** The headers that secrets hold, kept for a few minutes. */
export class Secrets {
  private readonly kept = new Map<string, { credentials: Credentials; readAtMs: number }>();

  constructor(private readonly read: ReadSecret) {}

  async credentials(name: string, signal: AbortSignal): Promise<Credentials> {
    const known = this.kept.get(name);
    if (known && Date.now() - known.readAtMs < FRESH_MS) return known.credentials;
    const secret = await this.read(name, signal).catch((error) => {
      // Under its own name, AWS's error could match what the step tolerates of its target.
      throw new SagaError(Errors.secretUnavailable, `Cannot read the secret ${name}. ${messageOf(error)}`);
    });
    const credentials = credentialsIn(name, secret);
    this.kept.set(name, { credentials, readAtMs: Date.now() });
    return credentials;
  }

  /** The secret may have been rotated. */
  forget(name: string): void {
    this.kept.delete(name);
  }
}

/** A server may quote the credentials in its answer, which goes to the ledger. */
export function withoutCredentials(text: string, credentials: Credentials): string {
  const tokens = Object.values(credentials).map((value) => value.split(' ').at(-1) as string);
  return tokens.filter((token) => token.length >= 6).reduce((rest, token) => rest.replaceAll(token, '***'), text);
}

/** The start of a server's text, for an error's message. */
export function quoted(text: string, credentials: Credentials): string {
  return withoutCredentials(text, credentials).replace(/\s+/g, ' ').trim().slice(0, QUOTED_CHARS);
}
