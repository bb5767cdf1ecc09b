/** As many as any double needs, and as C and .NET print: 0.1 as 0.10000000000000001. */
const DOUBLE_DIGITS = 17;

function significantDigits(written: string): string {
  const digits = written.replace(/e.*|\D/gi, '').replace(/^0+/, '');
  let end = digits.length;
  while (digits[end - 1] === '0') end--;
  return digits.slice(0, end);
}

function isKept(written: string, value: number): boolean {
  if (/^0[xo]/.test(written)) return Number.isSafeInteger(value);
  const digits = significantDigits(written);
  if (digits === significantDigits(String(value))) return true;
  const isFraction = !Number.isInteger(value) && digits.length <= DOUBLE_DIGITS;
  return isFraction && digits === significantDigits(value.toPrecision(digits.length));
}

/** Why a number cannot be taken as it was written, with the fix; nothing if it can. */
export function numberProblem(written: string, value: number): string | undefined {
  const shown = written.length > 40 ? `${written.slice(0, 40)}…` : written;
  if (!Number.isFinite(value))
    return `${shown} is not a number that JSON can carry. Put it in quotes to keep it as text.`;
  return isKept(written, value)
    ? undefined
    : `The number ${shown} would be read as ${value}. Put it in quotes to keep every digit.`;
}
