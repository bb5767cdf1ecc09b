import { idsIn } from '../world/ids';
import { fieldsIn } from '../world/request';
import type { Observed } from './observed';

/** A shorter text may turn up by chance. */
const TELLING_CHARS = 8;

/** G1: no later step, and no result of a commit, is given the id of an effect that is gone. */
export function* noUndoneOutputs(observed: Observed): Iterable<string> {
  const { effects, calls } = observed;
  const firstGone = Math.min(...effects.map(({ removedAt = Number.POSITIVE_INFINITY }) => removedAt));
  const readers = [
    ...calls
      .filter(({ phase }) => phase === 'do')
      .map(({ path, index, request }) => ({ who: path, index, got: request.input })),
    ...observed.facts('verdict').map(({ fact, index }) => ({ who: "The run's output", index, got: fact.output })),
  ];
  for (const { who, index, got } of readers) {
    if (index < firstGone || got === undefined) continue;
    for (const id of idsIn(JSON.stringify(got))) {
      const owners = effects.filter(({ answer }) => JSON.stringify(answer ?? null).includes(id));
      if (owners.length > 0 && owners.every(({ removedAt = index }) => removedAt < index))
        yield `${who} was given the output of ${owners[0]?.path}, which had been undone.`;
    }
  }
}

/** What a person reads of a run holds no sensitive value of its input, not even as a field's name. */
export function* masked({ manifest, report, input }: Observed): Iterable<string> {
  if (manifest.sensitive.length === 0 || !report) return;
  const shown = JSON.stringify([report.output, report.failure?.message, report.leftovers.map(({ reason }) => reason)]);
  for (const { place, value } of fieldsIn(input)) {
    const isSensitive = place.split('.').some((name) => manifest.sensitive.includes(name));
    if (isSensitive && value.length >= TELLING_CHARS && shown.includes(value))
      yield `The report shows the input's ${place}.`;
  }
}
