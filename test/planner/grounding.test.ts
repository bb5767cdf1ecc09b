import { expect, it } from 'vitest';
import { Evidence } from '../../lib/planner/grounding';

const evidence = new Evidence({
  ref: 'ch_123',
  cents: 1500,
  price: '12.50',
  at: '2026-03-04T10:20:30Z',
  message: 'Charged 1,250.00 on order ord-88-b. See https://pay.example/p/pay_77?v=x, or call.',
  bySku: { 'sku-9': true },
});

it.each(['ch_123', 1500, '1500', 12.5, '12.5', 1250, 'ord-88-b', 'pay_77', 'sku-9', 'no digits at all', true, null])(
  'finds %j in the recorded data',
  (value) => {
    expect(evidence.ungrounded({ value })).toEqual([]);
  },
);

it.each([
  'ch_12',
  'h_123',
  'ch_1234',
  123,
  150,
  -1500,
  15,
  50,
  250,
  88,
  'ord-88',
  20,
  2026,
  '01500',
  'Refund 1500',
  '١٥٠٠',
  1e21,
])('does not find %j, which is at most a piece of something else', (value) => {
  expect(evidence.ungrounded({ list: [{ value }] })).toEqual([value]);
});

it('holds the keys of a payload to the same rule', () => {
  expect(evidence.ungrounded({ 'sku-9': 1500, 'sku-10': 1500 })).toEqual(['sku-10']);
});
