import fc from 'fast-check';
import { expect, it } from 'vitest';
import { byteSize, fitsIn, toJson } from '../../lib/contract/data/json';

const odd = {
  withDate: true,
  withMap: true,
  withBoxedValues: true,
  withNullPrototype: true,
  withSparseArray: true,
  withTypedArray: true,
};
const key = fc.oneof(fc.string(), fc.constantFrom('__proto__', 'toJSON'));

it('toJson gives what a trip through JSON gives, for any value', () => {
  fc.assert(
    fc.property(fc.anything({ ...odd, key }), (value) => {
      expect(toJson(value)).toEqual(JSON.parse(JSON.stringify(value) ?? 'null'));
    }),
    { seed: 1, numRuns: 500 },
  );
});

it('fitsIn is exact at the limit', () => {
  fc.assert(
    fc.property(fc.jsonValue({ stringUnit: 'binary' }), (value) => {
      expect({
        fitsItsSize: fitsIn(byteSize(value), value),
        fitsOneByteLess: fitsIn(byteSize(value) - 1, value),
      }).toEqual({ fitsItsSize: true, fitsOneByteLess: false });
    }),
    { seed: 1, numRuns: 500 },
  );
});
