import { bedrockConverse, type Converse } from './converse';
import { converseByScript, type Script } from './scripted';

/** Where a local run's replies come from, as plain data that a later command can pick up. */
export type ModelSource = 'bedrock' | { readonly script: Script };

export function converseFrom(source: ModelSource | undefined): Converse | undefined {
  if (source === undefined) return undefined;
  return source === 'bedrock' ? bedrockConverse() : converseByScript(source.script);
}
