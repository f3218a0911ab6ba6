"""Which payloads and which earlier steps suit each op, and how a case is drawn from them."""

from collections.abc import Callable
from dataclasses import KW_ONLY, dataclass
from random import Random

from case import Case
from payloads import allocations, calls, generic, invariants, layout, loops, named, nests, scratch
from payloads.destinations import consumed, consumed_in_place, creator
from payloads.forms import (
    filters_first_convolution,
    near_matmul,
    unfoldable_convolution,
    winograd_convolution,
)
from payloads.hoisting import broadcast_loop, padded_loop, transfer_loop
from payloads.program import Program
from steps import (
    buffering,
    calling,
    destinations,
    forms,
    hoisting,
    looping,
    nesting,
    patterns,
    rewriting,
    tiling,
)
from steps.writer import Writer

MAX_STEPS = 4

STRUCTURED = (generic.generic,) * 6 + (named.contraction, named.convolution, named.simple)
TILEABLE = STRUCTURED * 2 + (named.softmax, layout.padding, layout.packing)
REDUCING = (generic.reduction,) * 7 + (named.contraction,) * 2 + (named.convolution, named.simple)
VECTORIZABLE = STRUCTURED + (
    named.flat_convolution,
    layout.padding,
    layout.packing,
    layout.insertion,
)
NAMED = (named.contraction, named.convolution, named.simple)
CONTAINERS = (layout.sliced_loop, layout.sliced_loop, layout.loop_with_effects)

ONLY_TENSORS = {named.softmax, layout.padding, layout.packing, layout.insertion, layout.sliced_loop}
ONLY_BUFFERS = {layout.loop_with_effects, layout.staged_copy}

TILED = ((tiling.tile_using_for,), (tiling.tile_using_forall,))
MAYBE_TILED = ((), (), *TILED)


@dataclass(frozen=True)
class Recipe:
    """How to test one op."""

    step: Callable
    payloads: tuple[Callable, ...]
    preludes: tuple[tuple[Callable, ...], ...] = ((),)  # One of them runs first.
    _: KW_ONLY
    buffers: float = 0.25  # How often the payload is on buffers.
    chaining: float = 0.1  # How often an operand has a producer.
    regular: float = 0.1  # How often all extents are static and even.
    weight: int = 2
    follows: bool = True  # It makes sense after any other step.


def _by_name(*recipes):
    return {recipe.step.__name__: recipe for recipe in recipes}


NESTS = (nests.perfect_nest, nests.imperfect_nest)
NESTING = (
    Recipe(nesting.coalesce, (nests.perfect_nest,), buffers=1, weight=4),
    Recipe(nesting.unroll_and_jam, (*NESTS * 2, loops.scf_loop), buffers=1, weight=5),
    Recipe(nesting.fuse_sibling, (nests.siblings,), buffers=1, weight=4, follows=False),
    Recipe(nesting.forall_to_for, (nests.forall,), buffers=1, weight=1, follows=False),
    Recipe(nesting.forall_to_parallel, (nests.forall,), buffers=1, weight=1, follows=False),
    Recipe(
        nesting.parallel_for_to_nested_fors, (nests.parallel,), buffers=1, weight=1, follows=False
    ),
    Recipe(nesting.outline, (*NESTS, nests.forall), buffers=1, weight=1),
    Recipe(
        nesting.promote_if_one_iteration,
        (loops.scf_loop, loops.scf_loop, invariants.single_thread),
        buffers=1,
    ),
    Recipe(nesting.hoist_loop_invariant_subsets, (invariants.carried_subsets,), weight=3),
    Recipe(nesting.apply_licm, (invariants.invariant_code, nests.imperfect_nest), buffers=1),
    Recipe(nesting.take_assumed_branch, (nests.branch,), buffers=1, weight=1, follows=False),
    Recipe(nesting.get_consumers_of_result, NESTS, buffers=1, weight=1, follows=False),
    Recipe(nesting.get_producer_of_operand, NESTS, buffers=1, weight=1, follows=False),
)
ONLY_TENSORS |= {invariants.invariant_code, invariants.carried_subsets, invariants.single_thread}

VECTORIZED = ((rewriting.vectorize,), (tiling.tile_using_for, rewriting.vectorize))
PACKED = ((forms.pack,),)
GENERALIZED = ((rewriting.generalize,),)
CONTRACTING = (named.contraction, near_matmul)


def _rare(step, payloads, preludes=((),), buffers=0.03, **options):
    """The Recipe of a step that takes few kinds of op."""
    return Recipe(step, payloads, preludes, buffers=buffers, weight=1, follows=False, **options)


FORMS = (
    Recipe(forms.pack, (*STRUCTURED, near_matmul), MAYBE_TILED, buffers=0.03, regular=0.2),
    _rare(forms.pack_greedily, (*CONTRACTING * 2, unfoldable_convolution), MAYBE_TILED),
    _rare(forms.pack_transpose, STRUCTURED, PACKED, buffers=0),
    _rare(forms.lower_pack, (layout.packing,), MAYBE_TILED, chaining=0.3),
    _rare(forms.lower_unpack, (layout.packing, generic.generic), ((), *PACKED), buffers=0),
    _rare(forms.transpose_conv2d, (filters_first_convolution,), MAYBE_TILED, buffers=0.25),
    _rare(forms.transpose_matmul, (named.contraction,), MAYBE_TILED, buffers=0.25),
    _rare(forms.convert_conv2d_to_img2col, (unfoldable_convolution,)),
    _rare(forms.winograd_conv2d, (winograd_convolution,), chaining=0.3),
    _rare(forms.decompose_winograd_op, (winograd_convolution,), ((forms.winograd_conv2d,),)),
    _rare(forms.decompose_interface, (named.softmax,), MAYBE_TILED),
    Recipe(forms.specialize, (*NAMED, near_matmul, generic.generic), GENERALIZED, weight=1),
    Recipe(forms.flatten_elementwise, (generic.generic, named.simple), weight=1, regular=0.4),
    Recipe(forms.convert_to_loops, STRUCTURED, MAYBE_TILED, buffers=0.95, weight=1),
)
PADDED = ((tiling.tile_using_for, rewriting.pad),)
ON_TENSORS = {"buffers": 0.03, "weight": 1}
DESTINATIONS = (
    Recipe(destinations.fuse_consumer, (consumed,), TILED, buffers=0, follows=False),
    Recipe(destinations.pad_tiling_interface, STRUCTURED, MAYBE_TILED, **ON_TENSORS),
    Recipe(destinations.continuous_tile_sizes, STRUCTURED, weight=1),
    Recipe(
        destinations.bufferize_to_allocation,
        (*VECTORIZABLE, creator, consumed),
        (*MAYBE_TILED, *PADDED, *VECTORIZED),
        chaining=0.3,
        **ON_TENSORS,
    ),
    Recipe(destinations.promote_tensor, STRUCTURED, MAYBE_TILED, **ON_TENSORS),
    Recipe(
        destinations.rewrite_in_destination_passing_style, (creator, layout.padding), **ON_TENSORS
    ),
    Recipe(
        destinations.eliminate_linalg_empty_tensors, (consumed_in_place,), MAYBE_TILED, **ON_TENSORS
    ),
    Recipe(
        destinations.insert_slice_to_copy,
        (layout.insertion, *STRUCTURED),
        MAYBE_TILED,
        **ON_TENSORS,
    ),
    Recipe(
        destinations.linalg_copy_to_memref,
        STRUCTURED,
        ((tiling.tile_using_for, rewriting.promote),),
        buffers=1,
        weight=1,
        follows=False,
    ),
    Recipe(hoisting.hoist_pad, (*STRUCTURED, *[padded_loop] * 4), PADDED, **ON_TENSORS),
)
HOISTING = (
    Recipe(hoisting.hoist_redundant_vector_transfers, (transfer_loop,), buffers=1, weight=3),
    Recipe(hoisting.hoist_redundant_vector_broadcasts, (broadcast_loop,), buffers=1, weight=1),
    Recipe(hoisting.build_packing_loop_nest, (padded_loop,), buffers=0, weight=1, follows=False),
)
SUITES = {
    "linalg": _by_name(
        *DESTINATIONS,
        *FORMS,
        Recipe(tiling.tile_using_for, TILEABLE, weight=3),
        Recipe(tiling.tile_using_forall, TILEABLE, weight=3),
        Recipe(tiling.fuse, TILEABLE, buffers=0.1, chaining=0.6, weight=3),
        Recipe(
            tiling.fuse_into_containing_op,
            TILEABLE + CONTAINERS * 2,
            TILED,
            buffers=0.05,
            chaining=0.8,
            weight=3,
            follows=False,
        ),
        Recipe(tiling.scalarize, STRUCTURED, MAYBE_TILED, weight=1),
        Recipe(tiling.split, TILEABLE),
        Recipe(tiling.multitile_sizes, STRUCTURED, regular=0.4, weight=1),
        Recipe(tiling.tile_reduction_using_for, REDUCING, buffers=0.05, follows=False),
        Recipe(tiling.tile_reduction_using_forall, REDUCING, buffers=0.05, follows=False),
        Recipe(
            tiling.split_reduction,
            REDUCING,
            ((), (), (), (tiling.tile_using_forall,)),
            buffers=0.05,
            regular=0.7,
            weight=3,
            follows=False,
        ),
        Recipe(rewriting.generalize, NAMED, weight=1),
        Recipe(
            rewriting.decompose, (named.image_convolution,), buffers=0.1, weight=1, follows=False
        ),
        Recipe(rewriting.interchange, STRUCTURED, ((), (rewriting.generalize,)), weight=1),
        Recipe(rewriting.replace, STRUCTURED, weight=1, follows=False),
        Recipe(rewriting.pad, STRUCTURED, MAYBE_TILED, buffers=0.03, regular=0.3, weight=4),
        Recipe(rewriting.promote, STRUCTURED, TILED, buffers=0.95, weight=3, follows=False),
        Recipe(rewriting.vectorize, VECTORIZABLE, MAYBE_TILED, regular=0.2, weight=5),
        Recipe(
            rewriting.vectorize_children_and_apply_patterns,
            (*VECTORIZABLE, layout.staged_copy),
            (*MAYBE_TILED, (rewriting.pad,)),
            chaining=0.3,
            regular=0.3,
            weight=3,
        ),
        Recipe(
            patterns.apply_patterns,
            VECTORIZABLE,
            ((), *TILED, (tiling.tile_using_for, rewriting.pad), *VECTORIZED),
            chaining=0.4,
            weight=3,
        ),
        Recipe(
            rewriting.one_shot_bufferize,
            VECTORIZABLE,
            ((), *TILED, *VECTORIZED * 2),
            buffers=0,
            chaining=0.3,
        ),
        Recipe(
            rewriting.eliminate_empty_tensors,
            VECTORIZABLE,
            MAYBE_TILED,
            buffers=0,
            chaining=0.6,
            weight=1,
        ),
        Recipe(
            rewriting.empty_tensor_to_alloc_tensor,
            STRUCTURED,
            buffers=0,
            chaining=0.6,
            weight=1,
            follows=False,
        ),
        Recipe(
            buffering.map_copy_to_threads,
            (allocations.copying, layout.padding),
            MAYBE_TILED,
            regular=0.8,
            weight=1,
            follows=False,
        ),
    ),
    "loops": _by_name(
        *HOISTING,
        *NESTING,
        Recipe(buffering.buffer_loop_hoisting, (allocations.allocating_loop,), buffers=1),
        Recipe(
            buffering.erase_dead_alloc_and_stores, (allocations.redundant_transfers,), buffers=1
        ),
        Recipe(
            buffering.make_alloca_loop_independent,
            (allocations.varying_alloca,),
            buffers=1,
            weight=1,
            follows=False,
        ),
        Recipe(
            buffering.make_tensor_loop_independent,
            (allocations.varying_tensor,),
            buffers=0,
            weight=1,
            follows=False,
        ),
        *(
            Recipe(step, (calls.calling_loop,), weight=1, follows=False)
            for step in (
                calling.replace_func_signature,
                calling.deduplicate_func_args,
                calling.cast_and_call,
            )
        ),
        Recipe(looping.peel, (loops.scf_loop,), buffers=1, weight=4),
        Recipe(looping.pipeline, (loops.scf_loop,), buffers=1, weight=4),
        Recipe(looping.unroll, (loops.scf_loop,) * 2 + (loops.affine_loop,), buffers=1, weight=5),
        Recipe(looping.multibuffer, (scratch.heap_scratch,), buffers=1, weight=4, follows=False),
        Recipe(
            looping.alloca_to_global, (scratch.stack_scratch,), buffers=1, weight=1, follows=False
        ),
    ),
}
# After these the focus is gone, or is no longer what other steps take.
FINAL = {
    patterns.apply_patterns,
    forms.lower_pack,
    forms.lower_unpack,
    forms.winograd_conv2d,
    forms.decompose_winograd_op,
    forms.convert_to_loops,
    buffering.map_copy_to_threads,
    rewriting.vectorize,
    rewriting.vectorize_children_and_apply_patterns,
    rewriting.one_shot_bufferize,
    rewriting.replace,
    looping.multibuffer,
    looping.alloca_to_global,
}


def planned(step, careful):
    return lambda case: step(Writer(case, step.__name__, careful))


def make_case(suite, ops, seed, index, twins_only):
    """The same arguments always give the same case."""
    rng = Random(f"{suite} {seed} {index}")
    recipes = [SUITES[suite][op] for op in ops]

    def draw(recipes):
        return rng.choices(recipes, [recipe.weight for recipe in recipes])[0]

    first = draw(recipes)
    build = rng.choice(first.payloads)
    buffers = build in ONLY_BUFFERS or (build not in ONLY_TENSORS and rng.random() < first.buffers)
    program = Program(rng, buffers, first.chaining, rng.random() < first.regular)
    focus = build(program)

    prelude = () if focus.loop else rng.choice(first.preludes)
    steps = [first.step]
    followers = [recipe for recipe in recipes if recipe.follows or recipe is first]
    while len(prelude) + len(steps) < MAX_STEPS and steps[-1] not in FINAL and rng.random() < 0.4:
        steps.append(draw([first] if focus.loop else followers).step)
    plan = [planned(step, True) for step in prelude] + [planned(step, False) for step in steps]
    return Case(index, rng, program.text(), focus, plan, twins_only)
