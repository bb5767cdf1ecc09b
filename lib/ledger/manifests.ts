import { Errors, SagaError } from '../contract/errors';
import type { Manifest } from '../contract/manifest/manifest';
import { Partitions, type Store } from './store';

/** The manifests known to be in each store. They never change, so a warm function reads each once. */
const stored = new WeakMap<Store, Map<string, Manifest>>();

function knownIn(store: Store): Map<string, Manifest> {
  const known = stored.get(store) ?? new Map<string, Manifest>();
  stored.set(store, known);
  return known;
}

export async function saveManifest(store: Store, scope: string, manifest: Manifest): Promise<void> {
  const name = `${scope}#${manifest.hash}`;
  if (knownIn(store).has(name)) return;
  await store.putIfAbsent(Partitions.manifests(scope), manifest.hash, manifest);
  knownIn(store).set(name, manifest);
}

export async function loadManifest(store: Store, scope: string, hash: string): Promise<Manifest> {
  const name = `${scope}#${hash}`;
  const manifest = knownIn(store).get(name) ?? (await store.get<Manifest>(Partitions.manifests(scope), [hash]))[0];
  if (!manifest) {
    throw new SagaError(
      Errors.definitionChanged,
      'The saga was redeployed while this run was starting. Start it again.',
    );
  }
  knownIn(store).set(name, manifest);
  return manifest;
}
