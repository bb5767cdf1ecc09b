import { idsIn } from './ids';
import { type BareContent, type Endpoint, type Field, fieldsIn, type Request } from './request';

/**
 * What an undo's request is to an effect. `exact`: it carries the effect's key or id. `alike`: it has the effect's URL,
 * or a value of the run that the step sent too. `assumed`: the request does not show whether it names the effect.
 */
export type Naming = 'exact' | 'alike' | 'assumed' | 'nothing' | 'repeats';

/** What a service remembers of the request that made an effect. */
export interface Origin {
  readonly request: Request;
  readonly answer: unknown;
}

/** A resource's name often has room for only the start of a key. */
const KEY_START = 8;
/** Where a request's own key belongs. It names the request there, and no resource. */
const REQUEST_TOKEN = /token|idempoten|request|dedup|trace|correlation/i;

function holdsKey({ value }: Field, key: string): boolean {
  return value.includes(key.slice(0, KEY_START));
}

function isInUrl({ place }: Field): boolean {
  return place.startsWith('/');
}

function canAddress(field: Field): boolean {
  return isInUrl(field) || !REQUEST_TOKEN.test(field.place);
}

function carriesAnswer({ fields }: BareContent, { call }: Endpoint, answer: unknown): boolean {
  if (!call.with || !/\$(output|steps|undoing)\b/.test(JSON.stringify(call.with.value))) return false;
  return fieldsIn(answer).some((given) =>
    fields.some(({ value }) => value === given.value || idsIn(value).includes(given.value)),
  );
}

/** `undo` addresses by its own key the place that `made` addressed by the step's. */
function keyTwins(undo: Request, made: Request): Field[] {
  const places = made.bare?.fields.filter((field) => holdsKey(field, made.key)).map(({ place }) => place) ?? [];
  return undo.bare?.fields.filter((field) => holdsKey(field, undo.key) && places.includes(field.place)) ?? [];
}

/** `written` is the text of the spec for this call: a value that stands in it is the same in every run. */
export function namingOf(
  undo: Request,
  endpoint: Endpoint,
  { request: made, answer }: Origin,
  written: string,
): Naming {
  if (undo.undoes !== undefined) return undo.undoes === made.key ? 'exact' : 'nothing';
  const { bare } = undo;
  if (!bare) return 'assumed';
  if (bare.text === made.bare?.text) return 'repeats';
  // The worst that the spec allows: the service needs the missing field, and its refusal is a tolerated error.
  if (bare.lacks === 'sending' || (bare.lacks && endpoint.call.tolerates.length > 0)) return 'nothing';
  if (bare.fields.some((field) => holdsKey(field, made.key)) || carriesAnswer(bare, endpoint, answer)) return 'exact';

  const twins = keyTwins(undo, made).filter(canAddress);
  if (twins.some(isInUrl)) return 'nothing';
  const sent = new Set(made.bare?.fields.map(({ value }) => value));
  const isStranger = (field: Field): boolean =>
    (holdsKey(field, undo.key) && canAddress(field)) || idsIn(field.value).some((id) => !sent.has(id));
  const ofRun = bare.fields.filter((field) => !written.includes(field.value) && !isStranger(field));
  if (ofRun.some(({ value }) => sent.has(value))) return twins.length > 0 || bare.lacks ? 'assumed' : 'alike';
  if (bare.lacks || bare.fields.some(isStranger)) {
    const mayName = ofRun.length > 0 || bare.fields.some((field) => !isInUrl(field) && sent.has(field.value));
    return mayName ? 'assumed' : 'nothing';
  }
  return bare.url !== undefined && bare.url === made.bare?.url ? 'alike' : 'assumed';
}
