import { fitted, type Section, sectionLines } from '../view/brief';

const ROOM = { entries: 30, chars: 2000 };

export function renderSections(sections: readonly Section[]): string[] {
  return fitted({ topic: '', title: '', about: [], sections }, ROOM).sections.flatMap((section) => [
    `${section.heading}:`,
    ...sectionLines(section),
  ]);
}
