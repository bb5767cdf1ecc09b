import { PLACE } from '../../contract/manifest/url-pieces';
import type { Finding, Rule } from '../rule';
import { labelOf } from '../step-traits';
import { type Field, fieldsOf, readsOwnOutput, readsUndoing, type UndoRequest, undoRequestsOf } from '../undo-requests';

const FIND_BY_KEY =
  'Name the effect by "{% $undoing.key %}" or by the step\'s input, in place of its output; or add "find" to the step.';

/** Whether a `{field}` of the URL is filled from this field of the `with`. */
function fillsUrl({ action, path }: UndoRequest, field: Field): boolean {
  const name = field.path.slice(path.length + 1).join('.');
  const places = [...(action.http?.url ?? '').matchAll(PLACE)].map(([, place]) => `${place}.`);
  return places.some((place) => name === '' || place.startsWith(`${name}.`));
}

function problemOf(request: UndoRequest): Finding | undefined {
  const { owner, noun, call, path } = request;
  const fields = fieldsOf(call.with, [...path, 'with']);
  const readers = fields.filter((field) => readsOwnOutput(field, owner) && !readsUndoing(field));
  const [first] = readers;
  // A find gives the undo the output that was lost.
  if (!first || owner.spec.find) return undefined;
  const lacks = `${labelOf(owner)} is ${noun === 'undo' ? 'undone' : 'mitigated'} by its output, and has none if its reply was lost.`;
  const inUrl = readers.find((field) => fillsUrl(request, field));
  if (inUrl) {
    const message = `${lacks} The URL of "${call.do}" could not be built, and the run would need attention.`;
    return { path: inUrl.path, message, fix: FIND_BY_KEY };
  }
  if (call.tolerates?.length) {
    const message = `${lacks} ${call.tolerates.join(' or ')} then proves nothing and is not tolerated, so the run would need attention.`;
    return { path: first.path, message, fix: FIND_BY_KEY };
  }
  if (fields.some(readsUndoing)) return undefined;
  return { path: first.path, message: `${lacks} The ${noun} could not name the effect, which would stay live.` };
}

export const undoNeedsOutput: Rule = {
  id: 'undo-needs-output',
  severity: 'warning',
  fix: 'Pass "{% $undoing.key %}" as well or instead, and let the undo go by that key; or add "find" to the step.',
  find: (file) => undoRequestsOf(file).flatMap((request) => problemOf(request) ?? []),
};
