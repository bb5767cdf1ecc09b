import type { Manifest } from '../contract/manifest/manifest';
import { type DiagramOptions, diagramOf } from './diagram';
import { flowchartOf } from './mermaid';
import { cssVariables, fixedColours } from './palette';
import { drawingOf } from './svg';
import { markupOf, type SvgElement } from './svg-element';

export type { DiagramOptions, SvgElement };

/** A Mermaid flowchart, without a code fence. */
export function toMermaid(manifest: Manifest, options?: DiagramOptions): string {
  return flowchartOf(diagramOf(manifest, options));
}

/** One `<svg>` element with no script, style sheet, id or link, fit for a file or for a place in a page. */
export function toSvg(manifest: Manifest, options?: DiagramOptions): string {
  return markupOf(drawingOf(diagramOf(manifest, options), fixedColours));
}

/** The same picture as data, coloured by the CSS variables of the page that shows it. */
export function toDrawing(manifest: Manifest, options?: DiagramOptions): SvgElement {
  return drawingOf(diagramOf(manifest, options), cssVariables);
}
