/** A seed's number in [0, 1) at a draw, from 1: a counter through a 32-bit mixing function. */
export function randomAt(seed: number, draw: number): number {
  const counter = (Math.imul(seed + 1, 0x2c1b3c6d) + Math.imul(draw, 0x9e3779b9)) | 0;
  let mixed = Math.imul(counter ^ (counter >>> 16), 0x85ebca6b);
  mixed = Math.imul(mixed ^ (mixed >>> 13), 0xc2b2ae35);
  return ((mixed ^ (mixed >>> 16)) >>> 0) / 2 ** 32;
}

/** Numbers in [0, 1) that depend on the seed alone. */
export function seededRandom(seed: number): () => number {
  let draws = 0;
  return () => randomAt(seed, ++draws);
}

/** Each whole number below `size` once, in a random order, at a cost only for those that are taken. */
export function* shuffledRange(size: number, random: () => number): Generator<number> {
  const moved = new Map<number, number>();
  for (let next = 0; next < size; next++) {
    const chosen = next + Math.floor(random() * (size - next));
    yield moved.get(chosen) ?? chosen;
    moved.set(chosen, moved.get(next) ?? next);
  }
}

export function shuffled<T>(items: readonly T[], random: () => number): T[] {
  return [...shuffledRange(items.length, random)].map((index) => items[index] as T);
}
