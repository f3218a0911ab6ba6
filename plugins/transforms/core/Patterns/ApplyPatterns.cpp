#include "Patterns/Fixpoint.h"
#include "graft/Analysis/AffineRules.h"

#include "mlir/Dialect/AMDGPU/Utils/Chipset.h"
#include "mlir/IR/RegionKindInterface.h"
#include "mlir/IR/Verifier.h"

#include "ApplyPatterns.ops.inc"

using namespace mlir;
using namespace graft;
using transform::PatternDescriptorOpInterface;

namespace {

struct Job {
  Target target;
  FixpointOptions options;
};

/// Rewriting one target may erase another.
struct ErasedOps : RewriterBase::ForwardingListener {
  using ForwardingListener::ForwardingListener;

  void notifyOperationErased(Operation *op) override {
    ops.insert(op);
    ForwardingListener::notifyOperationErased(op);
  }

  DenseSet<Operation *> ops;
};

} // namespace

LogicalResult ops::ApplyPatternsOp::verify() {
  for (Operation &op : getPatterns().getOps())
    if (!isa<PatternDescriptorOpInterface>(op))
      return emitOpError("expected only ops that name sets of patterns, got '")
             << op.getName() << "'";
  return success();
}

/// Refuses the attributes that a set's op admits and its patterns crash on.
static Outcome checkSet(Operation *set) {
  StringRef name = set->getName().getStringRef();
  name.consume_front("transform.apply_patterns.");
  if (name == "gpu.unroll_vectors_subgroup_mma")
    for (StringRef dim : {"m", "n", "k"})
      if (int64_t size = set->getAttrOfType<IntegerAttr>(dim).getInt();
          size <= 0)
        return emitSilenceableFailure(set)
               << "expected a positive native size, got " << size;
  if (name == "gpu.gpu_shuffle_to_amdgpu")
    if (auto chipset = set->getAttrOfType<StringAttr>("chipset");
        chipset && failed(amdgpu::Chipset::parse(chipset)))
      return emitSilenceableFailure(set)
             << "expected a chipset such as \"gfx950\", got " << chipset;
  return Outcome::success();
}

static Result<int64_t> readLimit(const Target &target, StringRef name) {
  if (!target.findNamed(name))
    return int64_t(GreedyRewriteConfig::kNoLimit);
  return target.readNamedInt(name, {.min = GreedyRewriteConfig::kNoLimit});
}

static Result<Job> prepare(ops::ApplyPatternsOp step, const Target &target) {
  if (target.getOp()->isAncestor(step))
    return target.refuse(
        "cannot apply transform to itself (or one of its ancestors)");
  FixpointOptions options = {.appliesCse = step.getApplyCse()};
  GRAFT_TRY(options.maxIterations, readLimit(target, "max_iterations"));
  GRAFT_TRY(options.maxNumRewrites, readLimit(target, "max_num_rewrites"));
  return Job{target, options};
}

/// The op that holds all that patterns on the ops in `target` can change.
static Operation *getScope(Operation *target) {
  while (!target->hasTrait<OpTrait::IsIsolatedFromAbove>() &&
         target->getParentOp())
    target = target->getParentOp();
  return target;
}

/// Lies beside its original, to see the same symbols and parents, unless that
/// is outside the payload.
static OwningOpRef<Operation *> copyScope(Operation *scope, Operation *payload,
                                          IRMapping &mapping) {
  OpBuilder builder(scope->getContext());
  if (payload->isProperAncestor(scope))
    builder.setInsertionPointAfter(scope);
  return builder.clone(*scope, mapping);
}

/// Does `jobs` on a copy of `scope`, and verifies that.
static Outcome rehearse(Operation *scope, ArrayRef<Job> jobs,
                        Fixpoint &fixpoint) {
  const Target &first = jobs.front().target;
  Operation *payload = first.getState().getTopLevel();
  IRMapping mapping;
  OwningOpRef<Operation *> copy = copyScope(scope, payload, mapping);
  ErasedOps erased(nullptr);
  {
    CapturedDiagnostics quiet(scope->getContext());
    for (const Job &job : jobs)
      if (Operation *op = mapping.lookup(job.target.getOp());
          !erased.ops.contains(op) &&
          failed(fixpoint.reach(op, job.options, erased)))
        return job.target.refuse("expected patterns that converge, got ones "
                                 "that still match at the limit");
  }
  CapturedDiagnostics captured(scope->getContext());
  IRMapping unused;
  // The patterns are not to blame for what was invalid already.
  if (succeeded(verify(*copy)) ||
      failed(verify(*copyScope(scope, payload, unused))))
    return Outcome::success();
  return first.refuse("expected patterns that leave valid IR: " +
                      captured.getReason("it does not verify"));
}

/// Does the `jobs` of one scope. They share a copy, which keeps the time linear
/// unless one of them is refused.
static Outcome run(Operation *scope, ArrayRef<Job> jobs, Fixpoint &fixpoint,
                   ErasedOps &erased, SmallVectorImpl<Diagnostic> &refusals) {
  auto isErased = [&](const Job &job) {
    return erased.ops.contains(job.target.getOp());
  };
  SmallVector<Job> live(jobs);
  llvm::erase_if(live, isErased);
  if (live.empty())
    return Outcome::success();

  if (Outcome outcome = rehearse(scope, live, fixpoint); !outcome.succeeded()) {
    if (live.size() == 1) {
      outcome.takeDiagnostics(refusals);
      return Outcome::success();
    }
    (void)outcome.silence();
    for (const Job &job : live)
      GRAFT_CHECK(run(scope, job, fixpoint, erased, refusals));
    return Outcome::success();
  }
  for (const Job &job : live)
    if (!isErased(job) &&
        failed(fixpoint.reach(job.target.getOp(), job.options, erased)))
      return job.target.fail("the patterns converged only on a copy");
  return Outcome::success();
}

Outcome ops::ApplyPatternsOp::apply(transform::TransformRewriter &rewriter,
                                    transform::TransformResults &,
                                    transform::TransformState &state) {
  SmallVector<Operation *> targets(state.getPayloadOps(getTarget()));
  if (targets.empty())
    return Outcome::success();
  RewritePatternSet sets(getContext());
  for (auto set : getPatterns().getOps<PatternDescriptorOpInterface>()) {
    GRAFT_CHECK(checkSet(set));
    set.populatePatternsWithState(sets, state);
  }
  Fixpoint fixpoint(std::move(sets));

  Step step(*this, state, targets.size());
  SmallVector<Diagnostic> refusals;
  llvm::MapVector<Operation *, SmallVector<Job, 1>> scopes;
  for (auto [index, op] : llvm::enumerate(targets)) {
    Result<Job> job = prepare(*this, Target(step, op, index));
    if (job.succeeded()) {
      scopes[getScope(op)].push_back(job.takeValue());
      continue;
    }
    Outcome failure = job.takeFailure();
    if (failure.isDefiniteFailure())
      return failure;
    failure.takeDiagnostics(refusals);
  }

  AffineLegalizer legalizer(rewriter);
  ErasedOps erased(rewriter.getListener());
  for (auto &[scope, jobs] : scopes)
    GRAFT_CHECK(run(scope, jobs, fixpoint, erased, refusals));
  return refusals.empty() ? Outcome::success()
                          : Outcome::silenceableFailure(std::move(refusals));
}
