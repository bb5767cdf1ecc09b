import type { ActionStep, Call } from '../../contract/manifest/manifest';

/** One value of a request, and where it stands: a field's path, or the URL up to it. */
export interface Field {
  readonly place: string;
  readonly value: string;
}

/** All that an `http` or `aws` target gets besides the key. It gets no context. */
export interface BareContent {
  /** The method, the URL and the body; or the operation and its parameters. */
  readonly text: string;
  readonly url?: string;
  readonly fields: readonly Field[];
  /** A field of the call's `with` is not in the request: it read an output that there was not, or it was not sent. */
  readonly lacks?: 'output' | 'sending';
}

/** A request as its target gets it. */
export interface Request {
  /** Which deployment of the target it goes to. */
  readonly system: string;
  readonly key: string;
  /** `context.undoing.key`, where the target gets a context. */
  readonly undoes?: string;
  /** Absent where the target gets a context, and where made-up data kept the request from being built. */
  readonly bare?: BareContent;
}

/** What the spec says of the endpoint that a request goes to, and the step in whose name the books are kept. */
export interface Endpoint {
  readonly path: string;
  readonly step: ActionStep;
  readonly call: Call;
  readonly isUndo: boolean;
  readonly honoursKeys: boolean;
}

/** The texts and numbers in a value, each under its path. */
export function fieldsIn(value: unknown, place = ''): Field[] {
  if (typeof value === 'string' || typeof value === 'number') return value === '' ? [] : [{ place, value: `${value}` }];
  if (typeof value !== 'object' || value === null) return [];
  return Object.entries(value).flatMap(([name, part]) => fieldsIn(part, place ? `${place}.${name}` : name));
}
