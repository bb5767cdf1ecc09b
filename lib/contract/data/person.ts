const BRACKETED = /<\s*([^<>\s]+@[^<>\s]+)\s*>/;
const BARE = /[^\s<>(),;:"]+@[^\s<>(),;:"]+/;

/** One person however they are spelt: their mail address where the text has one, as in `Ada <ada@example.org>`. */
export function personOf(name: string): string {
  const text = name
    .normalize('NFKC')
    .replace(/\p{Cf}/gu, '')
    .toLowerCase();
  const address = BRACKETED.exec(text)?.[1] ?? BARE.exec(text)?.[0];
  return address?.replace(/^(mailto:|')|['.]+$/g, '') ?? text.trim().replace(/\s+/g, ' ');
}

export function isAmong(people: readonly string[], name: string): boolean {
  return people.map(personOf).includes(personOf(name));
}
