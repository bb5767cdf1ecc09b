import { isObject } from '../../contract/data/json';
import { isPrivate } from '../../targets/private-urls';

/** What the Slack app's secret holds. */
export interface SlackSecret {
  readonly botToken: string;
  readonly signingSecret: string;
  readonly apiUrl: string;
}

export type ReadSlackSecret = () => Promise<SlackSecret>;

const SLACK_API = 'https://slack.com/api/';
/** Reading it for every tap would use up part of Slack's three seconds. */
const KEPT_MS = 60_000;

function parsed(text: string): unknown {
  try {
    return JSON.parse(text);
  } catch {
    // The parser's own message would quote the secret.
    return undefined;
  }
}

/** The value is a credential, so no error repeats it. */
export function slackSecretIn(text: string): SlackSecret {
  const value = parsed(text);
  const field = (name: keyof SlackSecret, fallback = ''): string => {
    const given = (isObject(value) ? value[name] : undefined) ?? fallback;
    if (typeof given === 'string' && /^[\x21-\x7e]+$/.test(given.trim())) return given.trim();
    throw new Error(
      `The Slack app's secret has no usable "${name}". Store it as JSON: {"botToken": "xoxb-…", "signingSecret": "…"}.`,
    );
  };
  const secret = {
    botToken: field('botToken'),
    signingSecret: field('signingSecret'),
    apiUrl: field('apiUrl', SLACK_API),
  };
  if (URL.canParse(secret.apiUrl) && isPrivate(new URL(secret.apiUrl))) return secret;
  throw new Error(`The "apiUrl" in the Slack app's secret must be an https address. Leave it out for ${SLACK_API}.`);
}

/** Reads again after a minute, so that a rotated secret needs no deploy. */
export function keptSecret(read: () => Promise<string>, now: () => number): ReadSlackSecret {
  let kept: { secret: SlackSecret; untilMs: number } | undefined;
  return async () => {
    if (!kept || now() >= kept.untilMs) kept = { secret: slackSecretIn(await read()), untilMs: now() + KEPT_MS };
    return kept.secret;
  };
}
