import { createHash } from 'node:crypto';

/** Seeded chance. Dice with different names are independent, so a step's faults do not depend on the order of branches. */
export class Dice {
  private rolls = 0;

  constructor(private readonly name: string) {}

  fraction(): number {
    return (
      createHash('md5')
        .update(`${this.name}#${this.rolls++}`)
        .digest()
        .readUInt32BE() /
      2 ** 32
    );
  }

  chance(share: number): boolean {
    return this.fraction() < share;
  }

  pick<T>(choices: readonly T[]): T {
    return choices[Math.floor(this.fraction() * choices.length)];
  }
}
