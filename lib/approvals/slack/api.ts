import { LogLevel, WebAPIPlatformError, WebAPIRateLimitedError, WebClient } from '@slack/web-api';
import { messageOf } from '../../contract/errors';
import type { SlackSettings } from '../../contract/slack-settings';
import type { Ports } from '../../runtime/core/ports';
import type { SlackJob } from './jobs';
import type { ReadSlackSecret } from './secret';

/** Of a saga's functions that speak with Slack. */
export interface SlackPorts extends Ports {
  readonly slack: SlackSettings;
  readonly readSecret: ReadSlackSecret;
  pause(ms: number): Promise<void>;
}

export interface TapPorts extends SlackPorts {
  enqueue(job: SlackJob): Promise<void>;
}

export type CallSlack = <T>(call: (client: WebClient) => Promise<T>) => Promise<T>;

const REQUEST_TIMEOUT_MS = 8000;

const INVITE = 'Check the id under "slack.channels", and invite the app to that channel.';
const NEW_TOKEN = 'Put the app\'s bot token in the secret, as "botToken".';
const FIXES: Readonly<Record<string, string>> = {
  channel_not_found: INVITE,
  not_in_channel: INVITE,
  is_archived: 'Name another channel under "slack.channels".',
  invalid_auth: NEW_TOKEN,
  token_revoked: NEW_TOKEN,
  account_inactive: NEW_TOKEN,
  missing_scope: 'Give the app the scopes of its manifest, and install it again.',
};

/** Slack's name for what it refused, such as `message_not_found`. */
export function refusalOf(error: unknown): string | undefined {
  return error instanceof WebAPIPlatformError ? error.data.error : undefined;
}

/** For the log. */
export function troubleIn(error: unknown): string {
  const refusal = refusalOf(error);
  return refusal === undefined ? messageOf(error) : `Slack answered ${refusal}. ${FIXES[refusal] ?? ''}`.trim();
}

/** Calls that wait as long as a 429 asks, for `patienceMs` in all. Nothing else is repeated: it may have arrived. */
export async function slackCalls({ readSecret, pause }: SlackPorts, patienceMs: number): Promise<CallSlack> {
  const { botToken, apiUrl } = await readSecret();
  const client = new WebClient(botToken, {
    slackApiUrl: apiUrl,
    timeout: REQUEST_TIMEOUT_MS,
    retryConfig: { retries: 0 },
    rejectRateLimitedCalls: true,
    logLevel: LogLevel.ERROR,
  });
  let leftMs = patienceMs;
  return async (call) => {
    for (;;) {
      try {
        return await call(client);
      } catch (error) {
        const waitMs = error instanceof WebAPIRateLimitedError ? Math.max(1, error.retryAfter) * 1000 : Infinity;
        if (waitMs > leftMs) throw error;
        leftMs -= waitMs;
        await pause(waitMs);
      }
    }
  };
}
