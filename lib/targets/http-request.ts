import jsonata from 'jsonata';
import { expressionIn } from '../contract/data/expression';
import { isObject, type Json, own } from '../contract/data/json';
import type { Target } from '../contract/manifest/manifest';
import { fixesHost, HOST_FIX, PLACE, urlPieces } from '../contract/manifest/url-pieces';
import { InvalidRequest } from '../contract/targets';
import type { Bindings } from '../runtime/core/expressions';
import type { CallRequest } from '../runtime/core/ports';
import { evaluateSetting } from './settings';

export type HttpTarget = Extract<Target, { kind: 'http' }>;

export interface HttpRequest {
  readonly method: string;
  readonly url: URL;
  readonly headers: Headers;
  readonly body?: string;
}

// Messages name the place and never quote the value, which may be sensitive.

function fieldOf(input: Json, path: string): Json | undefined {
  return path.split('.').reduce<Json | undefined>((value, name) => {
    if (Array.isArray(value)) return /^\d+$/.test(name) ? value[Number(name)] : undefined;
    return isObject(value) ? own(value, name) : undefined;
  }, input);
}

function textOf(value: Json | undefined, place: string): string {
  if (value === undefined || value === null) throw new InvalidRequest(`${place} has no value.`);
  if (typeof value === 'object') throw new InvalidRequest(`${place} must be text, a number, true or false.`);
  return String(value);
}

function escapeValue(text: string, place: string): string {
  try {
    return encodeURIComponent(text);
  } catch {
    throw new InvalidRequest(`${place} is not valid Unicode.`);
  }
}

async function urlOf(written: string, input: Json, bindings: Bindings): Promise<URL> {
  let url = '';
  const addValue = (escaped: string, place: string): void => {
    if (!fixesHost(url)) throw new InvalidRequest(`${place} would choose the host. ${HOST_FIX}`);
    // Without its id, DELETE /orders/{id} would name every order.
    if (escaped === '' && !url.includes('?')) throw new InvalidRequest(`${place} is empty.`);
    url += escaped;
  };
  for (const piece of urlPieces(written, (source) => jsonata(source).ast())) {
    const place = `${piece.written} in the URL`;
    const text = textOf(await evaluateSetting(piece.written, bindings), place);
    if (piece.from !== 'author') {
      addValue(piece.from === 'data' ? escapeValue(text, place) : text, place);
      continue;
    }
    for (const [index, part] of text.split(PLACE).entries()) {
      const field = `{${part}} in the URL`;
      if (index % 2 === 0) url += part;
      else addValue(escapeValue(textOf(fieldOf(input, part), field), field), field);
    }
  }
  // No escaping hides these from a URL parser.
  if (/\/(\.|%2e){1,2}(\/|$)/i.test(url.split(/[?#]/)[0] as string)) {
    throw new InvalidRequest('The URL has "." or ".." for a part of its path, which would name another resource.');
  }
  const parsed = /^https?:\/\//i.test(url) && URL.canParse(url) ? new URL(url) : undefined;
  if (!parsed) throw new InvalidRequest(`${written} does not give a URL that starts with https:// or http://.`);
  if (parsed.username || parsed.password) throw new InvalidRequest('The URL holds credentials. Use "secret".');
  return parsed;
}

export function setHeader(headers: Headers, name: string, value: string): void {
  if (!/^[\w!#$%&'*+.^`|~-]+$/.test(name)) throw new InvalidRequest(`${JSON.stringify(name)} is no header's name.`);
  if (!/^[\t\x20-\x7e]*$/.test(value)) {
    throw new InvalidRequest(`The header ${name} takes one line of ASCII. Encode the value, or send it in the body.`);
  }
  headers.set(name, value);
}

async function headersOf(written: HttpTarget['headers'], input: Json, bindings: Bindings): Promise<Headers> {
  const headers = new Headers({ accept: 'application/json, */*;q=0.5', 'user-agent': 'cdk-saga' });
  for (const [name, template] of Object.entries(written)) {
    const value =
      expressionIn(template) === undefined
        ? template.replace(PLACE, (place, field) => textOf(fieldOf(input, field), `${place} in the header ${name}`))
        : await evaluateSetting(template, bindings);
    if (value !== undefined && value !== null) setHeader(headers, name, textOf(value, `The header ${name}`));
  }
  return headers;
}

function formFields(value: Json, name: string): [string, string][] {
  if (value === null) return [];
  if (typeof value !== 'object') return [[name, String(value)]];
  return Object.entries(value).flatMap(([inner, part]) => formFields(part, name ? `${name}[${inner}]` : inner));
}

function bodyOf(input: Json, type: string): string {
  if (typeof input === 'string' && !/json/i.test(type)) return input;
  return /x-www-form-urlencoded/i.test(type)
    ? String(new URLSearchParams(formFields(input, '')))
    : JSON.stringify(input);
}

/** The request for a call, without its credentials. */
export async function httpRequest(target: HttpTarget, request: CallRequest): Promise<HttpRequest> {
  const { input, context } = request;
  const written = JSON.stringify([target.url, target.headers]);
  const bindings = {
    run: context.run,
    key: context.key,
    // Each may cost a read of the ledger.
    vars: written.includes('$vars') ? await request.vars() : undefined,
    input: written.includes('$input') ? await request.sagaInput() : undefined,
  };
  const url = await urlOf(target.url, input, bindings);
  const headers = await headersOf(target.headers, input, bindings);
  headers.set('idempotency-key', context.key);
  const { method } = target;
  if (!['POST', 'PUT', 'PATCH'].includes(method)) return { method, url, headers };
  const type = headers.get('content-type') ?? 'application/json';
  headers.set('content-type', type);
  return { method, url, headers, body: bodyOf(input, type) };
}
