import { filesOf, type SagaFile } from './tree';

/** What a file declares by name, and an includer may override. */
export type Section = 'vars' | 'approvers';

/** The file whose value a name has at the end of a chain of includes: the outermost that declares it. */
export function ownerIn(chain: readonly SagaFile[], section: Section, name: string): SagaFile | undefined {
  return chain.find(({ spec }) => Object.hasOwn(spec[section] ?? {}, name));
}

/** The owner of a name in `file`, for each way in which `root` includes it; `undefined` where nobody declares it. */
export function ownersOf(root: SagaFile, file: SagaFile, section: Section, name: string): (SagaFile | undefined)[] {
  const owners = new Set<SagaFile | undefined>();
  // Each file is walked once for each owner: a few small ones can include each other in millions of ways.
  const walked = new Map<SagaFile, Set<SagaFile | undefined>>();
  function walk(each: SagaFile, above: SagaFile | undefined): void {
    const owner = above ?? ownerIn([each], section, name);
    const seen = walked.get(each) ?? new Set();
    if (seen.has(owner)) return;
    walked.set(each, seen.add(owner));
    if (each === file) owners.add(owner);
    else for (const { child } of each.steps) if (child) walk(child, owner);
  }
  walk(root, undefined);
  return [...owners];
}

/** The names that a file can rely on: its own, and those that an includer declares however it is included. */
export function namesIn(root: SagaFile, file: SagaFile, section: Section): string[] {
  const all = new Set(filesOf(root).flatMap(({ spec }) => Object.keys(spec[section] ?? {})));
  const isOwned = (name: string): boolean =>
    ownerIn([root, file], section, name) !== undefined || !ownersOf(root, file, section, name).includes(undefined);
  return [...all].filter(isOwned);
}
