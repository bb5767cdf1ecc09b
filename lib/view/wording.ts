import type { Trouble } from '../ledger/lists/tags';

export function formatCount(count: number): string {
  return count.toLocaleString('en-US');
}

/** As `counted`, for a number that may run to thousands: "1,200 runs". */
export function countOf(count: number, noun: string): string {
  return `${formatCount(count)} ${noun}${count === 1 ? '' : 's'}`;
}

export function countOfRuns(count: number): string {
  return countOf(count, 'run');
}

/** "a, b and 7 more". `total` is for a list that has been cut already. */
export function firstFew(names: readonly string[], most: number, total: number = names.length): string {
  return `${names.slice(0, most).join(', ')}${total > most ? ` and ${total - most} more` : ''}`;
}

/** "CardDeclined at pay". */
export function causeWords({ step, error }: Trouble): string {
  return step ? `${error} at ${step}` : error;
}
