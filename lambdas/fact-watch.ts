import { changedFacts, type StreamBatch } from '../lib/approvals/aws/changed-facts';

export async function handler(batch: StreamBatch): Promise<void> {
  for (const line of changedFacts(batch, Date.now())) process.stdout.write(`${JSON.stringify(line)}\n`);
}
