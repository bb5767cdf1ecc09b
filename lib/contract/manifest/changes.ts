import { canonicalJson } from '../data/json';
import { findAction } from './lookup';
import type { Manifest } from './manifest';

/** How a deploy changed an action under a run. A repointed undo would find nothing to undo, and succeed. */
export function changeOf(opened: Manifest, deployed: Manifest, action: string): 'removed' | 'retargeted' | undefined {
  if (opened.hash === deployed.hash) return undefined;
  const now = findAction(deployed, action);
  if (!now) return 'removed';
  return canonicalJson(now.target) === canonicalJson(findAction(opened, action)?.target) ? undefined : 'retargeted';
}

/** Why a step that began under one manifest cannot be trusted to this undo under another. */
export function undoObstacle(opened: Manifest, deployed: Manifest, action: string, undo: string): string | undefined {
  const change = changeOf(opened, deployed, undo);
  if (change === 'removed') return `a deploy removed the action "${undo}"`;
  const moved = change ? undo : changeOf(opened, deployed, action) === 'retargeted' ? action : undefined;
  return moved && `a deploy pointed the action "${moved}" at another target`;
}
