import { renderWidget, type WidgetEvent } from '../lib/approvals/widget';
import { lambdaPorts } from '../lib/runtime/aws/ports';

const ports = lambdaPorts(__dirname);

export function handler(event: WidgetEvent, context: { invokedFunctionArn: string }): Promise<string> {
  return renderWidget(ports, event, context.invokedFunctionArn);
}
