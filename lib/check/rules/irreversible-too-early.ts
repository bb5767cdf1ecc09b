import { GATE_REFUSALS } from '../../contract/errors';
import type { ErrorRuleSpec } from '../../spec/schema';
import type { SagaFile, SpecStep } from '../../spec/tree';
import { canFail, runsForEachItem, runsSideBySide } from '../../spec/tree';
import type { Finding, Rule } from '../rule';
import { isGated, ruleFor } from '../step-traits';

function rollsBack(rule: ErrorRuleSpec | undefined): boolean {
  return (rule?.then ?? 'rollback') === 'rollback';
}

/** Walks a saga backwards, carrying the nearest later step whose failure starts a rollback. */
class Walk {
  readonly findings = new Map<string, Finding>();
  private readonly failing = new Map<SpecStep, SpecStep | undefined>();
  /** Files already walked, without and with something that can fail after them. */
  private readonly walked = [new Set<SagaFile>(), new Set<SagaFile>()] as const;

  sequence(file: SagaFile, steps: readonly SpecStep[], after: SpecStep | undefined): void {
    let next = after;
    for (const step of steps.toReversed()) {
      if (!step.pastPivot) this.visit(file, step, next);
      next = this.firstToFail(step) ?? next;
    }
  }

  private visit(file: SagaFile, step: SpecStep, next: SpecStep | undefined): void {
    const { spec, kind, children, child } = step;
    for (const fallback of step.fallbacks.values()) this.sequence(file, [fallback], next);
    if (runsSideBySide(kind)) {
      const [first, second] = children.filter((branch) => this.firstToFail(branch));
      for (const branch of children) {
        const sibling = branch === first ? second : first;
        this.sequence(file, [branch], next ?? (sibling && this.firstToFail(sibling)));
      }
    } else {
      const repeats = runsForEachItem(kind) && spec.maxItems !== 1;
      this.sequence(file, children, next ?? (repeats ? this.firstOf(children) : undefined));
    }
    const walked = this.walked[next ? 1 : 0];
    if (child && !walked.has(child)) {
      walked.add(child);
      this.sequence(child, child.root, next);
    }
    if (next) this.report(file, step, next);
  }

  private report(file: SagaFile, step: SpecStep, next: SpecStep): void {
    const tools = (step.spec.agent?.tools ?? []).map((spec, at) => ({
      spec,
      path: [...step.path, 'agent', 'tools', at],
    }));
    for (const { spec, path } of [step, ...tools]) {
      if (!spec.irreversible || spec.mitigate) continue;
      const name = 'id' in spec ? spec.id : spec.do;
      const later = next === step ? 'it can still fail for a later item' : `"${next.spec.id}" can still fail`;
      this.findings.set(JSON.stringify([file.source.file, path]), {
        file,
        path: [...path, 'irreversible'],
        onKey: true,
        related: [next],
        message: `"${name}" cannot be undone, and ${later}. That rollback would leave its effect behind.`,
      });
    }
  }

  private firstOf(steps: readonly SpecStep[]): SpecStep | undefined {
    const found = steps.find((step) => this.firstToFail(step));
    return found && this.firstToFail(found);
  }

  private firstToFail(step: SpecStep): SpecStep | undefined {
    if (!this.failing.has(step)) this.failing.set(step, this.findFailing(step));
    return this.failing.get(step);
  }

  private findFailing(step: SpecStep): SpecStep | undefined {
    const { spec, kind } = step;
    // The pivot itself can still be refused.
    if (step.pastPivot && !step.isPivot) return undefined;
    const source = canFail(kind) ? step : this.firstOf(step.child?.root ?? step.children);
    const errors = [
      undefined,
      ...(isGated(spec) ? GATE_REFUSALS : []),
      ...(spec.onError ?? []).flatMap((rule) => rule.errors ?? []),
    ];
    if (!source || errors.some((error) => rollsBack(ruleFor(spec, error)))) return source;
    return this.firstOf([...step.fallbacks.values()]);
  }
}

export const irreversibleTooEarly: Rule = {
  id: 'irreversible-too-early',
  severity: 'warning',
  fix: 'Move it after the steps that can fail, give it a "mitigate" action, or make it the pivot.',
  find(file, root) {
    const walk = new Walk();
    if (file === root) walk.sequence(root, root.root, undefined);
    return walk.findings.values();
  },
};
