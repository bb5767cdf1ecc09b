import jsonata from 'jsonata';
import type { JsonObject } from '../../contract/data/json';
import type { Action, Manifest } from '../../contract/manifest/manifest';
import { urlPieces } from '../../contract/manifest/url-pieces';
import { varsOfAction } from '../../contract/manifest/vars';
import { secretFromEnvironment } from '../../local/local-calls';
import type { CallAction } from '../../runtime/core/ports';
import { evaluateSetting } from '../../runtime/values/target-settings';
import { callHttp } from '../../targets/http';
import type { HttpTarget } from '../../targets/http-request';
import { isLoopback } from '../../targets/private-urls';
import { Secrets } from '../../targets/secrets';

/** As much of a URL as is known before a run. Its data cannot choose the host. */
async function knownStart({ url }: HttpTarget, vars: JsonObject): Promise<string> {
  let start = '';
  for (const { from, written } of urlPieces(url, (source) => jsonata(source).ast())) {
    const text = from === 'data' ? undefined : await evaluateSetting(written, { vars }).catch(() => undefined);
    if (typeof text !== 'string' && typeof text !== 'number') break;
    start += text;
  }
  return start;
}

/** The way to an action's target, if that is an HTTP service on this machine. No request or redirect goes elsewhere. */
export async function loopbackCall(
  manifest: Manifest,
  { name, target }: Action,
  overrides: JsonObject,
): Promise<CallAction | undefined> {
  if (target.kind !== 'http') return undefined;
  for (const vars of varsOfAction(manifest, name, overrides)) {
    const start = await knownStart(target, vars);
    if (!URL.canParse(start) || !isLoopback(new URL(start))) return undefined;
  }
  const secrets = new Secrets(secretFromEnvironment);
  return (request) => callHttp(secrets, target, request, isLoopback);
}
