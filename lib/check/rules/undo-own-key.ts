import { isTokenName } from '../../contract/data/keys';
import { actionSpec } from '../../spec/calls';
import type { SagaFile } from '../../spec/tree';
import type { Finding, Rule } from '../rule';
import { labelOf } from '../step-traits';
import {
  type Field,
  fieldsOf,
  readsOwnOutput,
  seesOnlyRequest,
  type UndoRequest,
  undoRequestsOf,
} from '../undo-requests';

const RUN_DATA = ['input', 'run', 'steps', 'item', 'args', 'calls', 'output', 'undoing'];
const URL_FIX = 'Write {ref} in its place, and give the undo with: { ref: "{% $undoing.key %}" }.';

function readsKey({ variables }: Field): boolean {
  return variables.has('key');
}

/** The field's name; in a URL, that of the query parameter. */
function isToken({ path, text }: Field, url: Field | undefined): boolean {
  const name = path === url?.path ? /[?&]([\w-]+)=['"]\s*&\s*\$key\b/.exec(text)?.[1] : path.at(-1);
  return isTokenName(String(name ?? ''));
}

function misplacedKey(file: SagaFile, request: UndoRequest): Field | undefined {
  const { owner, call, action, path } = request;
  const at = ['actions', call.do, 'http'];
  const [url] = fieldsOf(action.http?.url, [...at, 'url']);
  const body = fieldsOf(call.with, [...path, 'with']);
  const settings = [...(url ? [url] : []), ...fieldsOf(action.http?.headers, [...at, 'headers'])];
  const fields = [...body, ...settings];
  const keyed = fields.filter(readsKey);
  const naming = keyed.filter((field) => !isToken(field, url));
  const method = action.http?.method?.toUpperCase() ?? 'POST';
  const hasKeyInUrl = url !== undefined && naming.includes(url);
  // Such a URL names what is acted on. Another, such as PUT /refunds/KEY, may name what the undo creates.
  const actsOnUrl =
    ['DELETE', 'PATCH'].includes(method) || url?.text === actionSpec(file, owner.spec.do ?? '').http?.url;
  if (hasKeyInUrl && actsOnUrl) return url;
  if (body.some((field) => field.variables.has('undoing') || readsOwnOutput(field, owner))) return undefined;
  const mistaken = naming.find((field) => field !== url || method !== 'PUT');
  if (mistaken) return mistaken;
  const isNamedOtherwise =
    call.with === undefined ||
    !seesOnlyRequest(action) ||
    fields.some(({ variables }) => RUN_DATA.some((name) => variables.has(name))) ||
    body.some((field) => !readsKey(field));
  return isNamedOtherwise ? undefined : keyed[0];
}

export const undoOwnKey: Rule = {
  id: 'undo-own-key',
  severity: 'warning',
  fix: 'Write $undoing.key, which is the key of the step.',
  *find(file): Iterable<Finding> {
    for (const request of undoRequestsOf(file)) {
      const field = misplacedKey(file, request);
      if (!field) continue;
      const { owner, noun, call, path } = request;
      const isOfAction = field.path[0] === 'actions';
      const where = isOfAction ? `the ${field.path[3] === 'url' ? 'URL' : 'headers'} of "${call.do}"` : 'this "with"';
      yield {
        // The action may be right for a step that calls it too.
        path: isOfAction ? path : field.path,
        fix: isOfAction ? URL_FIX : undefined,
        message: `${labelOf(owner)} has $key in ${where}, where it is the ${noun}'s own key and not the step's. The ${noun} would name nothing, and leave the effect live.`,
      };
    }
  },
};
