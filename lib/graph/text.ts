/** One line with nothing that XML forbids, or that would reorder what is beside it. */
export function oneLine(text: string): string {
  return text.replace(/[\s\p{Cc}\p{Cs}\ufffe\uffff\u202a-\u202e\u2066-\u2069]+/gu, ' ').trim();
}

function emsOf(char: string): number {
  if ((char.codePointAt(0) ?? 0) >= 0x2e80) return 1.05;
  if (/[iljtfr.,:;'"!| ]/.test(char)) return 0.35;
  if (/[mwMW@]/.test(char)) return 0.92;
  return /[A-Z]/.test(char) ? 0.72 : 0.6;
}

/** An estimate that errs wide, since the reader's font is not known. */
export function textWidth(text: string, fontSize: number): number {
  return Math.ceil([...text].reduce((sum, char) => sum + emsOf(char), 0) * fontSize);
}

export function fitText(text: string, fontSize: number, width: number): string {
  const line = oneLine(text);
  if (textWidth(line, fontSize) <= width) return line;
  const chars = [...line].slice(0, Math.ceil(width / (fontSize * 0.35)));
  while (chars.length > 0 && textWidth(`${chars.join('')}…`, fontSize) > width) chars.pop();
  return `${chars.join('')}…`;
}
