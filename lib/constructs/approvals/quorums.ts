import { counted } from '../../contract/data/counted';
import { personOf } from '../../contract/data/person';
import type { Approval, Manifest } from '../../contract/manifest/manifest';

/** What a mailed link can say about who used it. */
export type LinkKind = 'personal' | 'shared' | 'none';

export interface QuorumProblem {
  /** The gate could never be approved. Otherwise it only may not be, and this is a warning. */
  readonly isFatal: boolean;
  readonly message: string;
}

function problemOf(
  manifest: Manifest,
  approval: Approval,
  links: LinkKind,
  inSlack: readonly string[],
): QuorumProblem | undefined {
  const group = approval.by ?? manifest.escalation.to;
  if (group === undefined) return undefined;
  const { quorum } = approval;
  const barred = [approval.exclude?.value ?? []].flat().map((person) => personOf(String(person)));
  const members = new Set(manifest.approvers[group]?.map(personOf));
  const able = [...members].filter((member) => !barred.includes(member)).length;
  const needs = `needs ${counted(quorum, 'approval')}`;
  if (able < quorum) {
    const message = `${needs}, and the group "${group}" has ${able} who may approve. Add people to the group, or lower "quorum".`;
    return { isFatal: true, message };
  }
  if (links === 'shared' && !inSlack.includes(group) && (quorum > 1 || approval.exclude)) {
    const message = `${quorum > 1 ? `has a quorum of ${quorum}` : 'has "exclude"'}, which the shared link of an SNS mail can never satisfy, because it cannot tell people apart. Set "sender" for personal links, ask the group in Slack, or set "approvalLinks: false" to approve only with "saga approve" and "saga console".`;
    return { isFatal: quorum > 1, message };
  }
  const barsUnknown = barred.some((person) => person === 'true' || person === 'requester' || person.includes('{%'));
  if (!barsUnknown || able > quorum) return undefined;
  const message = `${needs} from exactly ${able} in "${group}", so a run that excludes one of them cannot be approved by mail. Add someone to the group.`;
  return { isFatal: false, message };
}

/** `inSlack`: the groups that are also asked there, where each person is known. */
export function quorumProblems(manifest: Manifest, links: LinkKind, inSlack: readonly string[] = []): QuorumProblem[] {
  return manifest.steps.flatMap((step) => {
    const problem = step.kind === 'action' && step.approval && problemOf(manifest, step.approval, links, inSlack);
    return problem
      ? { ...problem, message: `The gate at ${step.id} of the saga ${manifest.saga} ${problem.message}` }
      : [];
  });
}
