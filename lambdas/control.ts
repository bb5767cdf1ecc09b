import { notifyingPorts } from '../lib/approvals/aws/notifying-ports';
import type { ControlEvent } from '../lib/contract/events';
import { control } from '../lib/runtime/entry/control';

const ports = notifyingPorts(__dirname);

export function handler(event: ControlEvent): Promise<unknown> {
  return control(ports, event);
}
