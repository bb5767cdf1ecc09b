import { type Json, toJson } from '../contract/data/json';

/** The parts of a CDK stack that are used here, so that this module loads without aws-cdk-lib. */
interface StackLike {
  readonly artifactId: string;
  readonly node: { readonly scopes: readonly object[] };
}

interface StageLike {
  synth(): { getStackArtifact(id: string): { template: unknown } };
}

const ASSET_HASH = /\b[0-9a-f]{64}(?=\.(?:zip|json)\b)|(?<=\basset\.|container-assets-[^":]*:)[0-9a-f]{64}\b/g;
/** A function's version has the hash of its code in its logical id. */
const VERSION_HASH = /(?<=CurrentVersion[0-9A-F]{8})[0-9a-f]{32}/g;

function templateOf(source: object): unknown {
  if (!('artifactId' in source && 'node' in source)) return source;
  const { artifactId, node } = source as StackLike;
  const stage = node.scopes.findLast((scope) => 'synth' in scope) as StageLike;
  return stage.synth().getStackArtifact(artifactId).template;
}

/**
 * The template of a stack, of a `Template` or as JSON, with every asset hash hidden. So a snapshot changes with the
 * infrastructure, and not with each edit of a handler.
 */
export function withoutAssetHashes(source: object): Json {
  const text = JSON.stringify(toJson(templateOf(source)));
  return JSON.parse(text.replace(ASSET_HASH, '[asset hash]').replace(VERSION_HASH, ''));
}
