"""Loops, branches, foralls, calls and globals."""

import dataclasses

import numpy as np
from graphs.numbers import Value, require
from graphs.regions import Region, Regions
from graphs.text import indented, listed, nested, typed, types_of


class ControlFlow(Regions):
    def carried(self):
        """One to three tensors, of which some may be the same one."""
        require(self.depth < 2)
        first = self.pick()
        others = [self.pick, lambda: self.shaped(first.shape, first.type), lambda: first]
        return [first] + [self.rng.choice(others)() for _ in range(self.rng.choice([0, 1, 1, 2]))]

    def number(self, value, type):
        """The name of a constant, or of a number that is known only at run time."""
        if self.chance(0.5):
            text = str(bool(value)).lower() if type == "i1" else f"{value} : {type}"
            return self.define(f"arith.constant {text}")
        stored = "i32" if type == "index" else type
        box = self.use(self.new([], stored, np.asarray(value, np.int64)))
        name = self.define(f"tensor.extract {box.name}[] : {box.mlir}")
        return self.define(f"arith.index_cast {name} : i32 to index") if type == "index" else name

    def index(self, value):
        return self.define(f"arith.constant {value} : index")

    def op_for(self):
        values, steps = self.carried(), self.rng.choice([0, 1, 2, 3, 4])
        bounds = f"{self.index(0)} to {self.number(steps, 'index')} step {self.index(1)}"
        counter, parameters = self.fresh("i"), self.parameters(values)
        inits = listed(f"{p.name} = {v.name}" for p, v in zip(parameters, values, strict=True))
        body = self.region()
        run = body.preview(parameters)
        for _ in range(steps):
            values = body.run(self.holding(parameters, values)).yields
        text = f"scf.for {counter} = {bounds} iter_args({inits}) -> ({types_of(values)}) {{\n"
        text += indented([*run.lines, f"scf.yield {typed(run.yields)}"]) + "}"
        self.finish(self.results_like(values), text, run.has_state)

    def op_while(self):
        """Its condition forwards the carried tensors in any order, and some of them twice."""
        values, steps = self.carried(), self.rng.choice([0, 1, 2, 3])
        zero, one, limit = self.index(0), self.index(1), self.number(steps, "index")
        count, again, more, following, last = (self.fresh("i") for _ in range(5))
        before = self.parameters(values)
        inits = listed(f"{p.name} = {v.name}" for p, v in zip(before, values, strict=True))
        order = self.permutation(len(values), 0.5) + [0] * self.rng.choice([0, 0, 1])
        after = self.parameters([values[i] for i in order])

        def test(arguments):
            self.add_ops(self.rng.choice([0, 0, 1]), self.weights)
            if self.chance(0.4):
                self.kind, self.lines, self.operands = "if", [], []
                self.branch(arguments, more, done < steps)
                arguments = self.values[-len(arguments) :]
            return [arguments[i] for i in order]

        def step(arguments):
            self.add_ops(self.rng.choice([0, 1, 2]), self.weights)
            return [self.conforming(arguments[order.index(i)]) for i in range(len(before))]

        done, head = 0, Region(self, test)
        first = head.preview(before)
        body = Region(self, step)
        second = body.preview(after)
        for done in range(steps + 1):
            values = head.run(self.holding(before, values)).yields
            if done < steps:
                values = body.run(self.holding(after, values)).yields

        text = f"scf.while ({count} = {zero}, {inits}) : (index, {types_of(before)})"
        text += f" -> (index, {types_of(after)}) {{\n"
        forwarded = f"{count}, {listed(v.name for v in first.yields)} : index, {types_of(after)}"
        compare = f"{more} = arith.cmpi slt, {count}, {limit} : index"
        text += indented([compare, *first.lines, f"scf.condition({more}) {forwarded}"])
        text += f"}} do {{\n^bb0({again}: index, {listed(f'{p.name}: {p.mlir}' for p in after)}):\n"
        yielded = (
            f"{following}, {listed(v.name for v in second.yields)} : index, {types_of(before)}"
        )
        advance = f"{following} = arith.addi {again}, {one} : index"
        text += indented([advance, *second.lines, f"scf.yield {yielded}"]) + "}"
        results = self.results_like(values)
        self.finish(results, text, first.has_state or second.has_state)
        lines = self.nodes[-1].lines
        lines[len(self.lines)] = f"{last}, {lines[len(self.lines)]}"

    def branch(self, likes, condition, is_true):
        runs = []
        for is_taken in (is_true, not is_true):
            region = self.region(likes)
            runs.append(region.run([]) if is_taken else region.preview([]))
        arms = [indented([*run.lines, f"scf.yield {typed(run.yields)}"]) for run in runs]
        text = f"scf.if {condition} -> ({types_of(likes)}) {{\n{arms[0]}}} else {{\n{arms[1]}}}"
        taken = runs[0 if is_true else 1]
        self.finish(self.results_like(taken.yields), text, any(run.has_state for run in runs))

    def op_if(self):
        likes, is_true = self.carried(), self.chance(0.5)
        self.branch(likes, self.number(is_true, "i1"), is_true)

    def op_forall(self):
        """Each thread rewrites its own rows of the shared tensors, inserted in any order."""
        values = self.carried()
        require(all(v.rank and v.val.size for v in values) and not any(values[0].dynamic))
        values = [v for v in values if v.shape[0] == values[0].shape[0] and not any(v.dynamic)]
        rows = values[0].shape[0]
        threads = self.rng.choice([n for n in (1, 1, 2, 3, 4, 5) if rows % n == 0])
        pieces = self.rng.choice([n for n in (1, 1, 2) if rows // threads % n == 0])
        height = rows // threads // pieces
        shared = self.parameters(values)
        if self.chance(0.25):
            shared = [dataclasses.replace(s, dynamic=(True,) * s.rank) for s in shared]
        inits = [
            v.name if s.mlir == v.mlir else self.define(f"tensor.cast {typed([v])} to {s.mlir}")
            for s, v in zip(shared, values, strict=True)
        ]
        thread, offsets = self.fresh("i"), [self.fresh("i") for _ in range(pieces)]
        places = [(i, piece) for i in range(len(values)) for piece in range(pieces)]

        def rows_of(piece, number):
            start = (number * pieces + piece) * height
            return slice(start, start + height)

        def tiles(number):
            for i, piece in places:
                v, part = values[i], rows_of(piece, number)
                yield Value("", v.type, v.val[part], v.err[part], v.dynamic)

        def window(i, piece):
            rest = values[i].shape[1:]
            starts = listed([offsets[piece]] + [0] * len(rest))
            return f"{shared[i].name}[{starts}] {[height, *rest]} {[1] * values[i].rank}"

        slices = self.parameters(tiles(0))
        body = self.region(weights={k: w for k, w in self.weights.items() if k in self.PLAIN})
        numbers = [v.moved(np.array) for v in values]
        for number in range(threads):
            run = body.run(self.holding(slices, tiles(number)))
            for (i, piece), tile in zip(places, run.yields, strict=True):
                part = rows_of(piece, number)
                numbers[i][0][part], numbers[i][1][part] = tile.val, tile.err

        lines = [
            f"{name} = affine.apply affine_map<(t) -> ((t * {pieces} + {i}) * {height})>({thread})"
            for i, name in enumerate(offsets)
        ]
        inserts = []
        for (i, piece), tile, new in zip(places, slices, body.first.yields, strict=True):
            whole, at = shared[i].mlir, window(i, piece)
            lines.append(f"{tile.name} = tensor.extract_slice {at} : {whole} to {tile.mlir}")
            inserts.append(
                f"  tensor.parallel_insert_slice {new.name} into {at} : {new.mlir} into {whole}"
            )
        self.rng.shuffle(inserts)
        outs = listed(f"{s.name} = {init}" for s, init in zip(shared, inits, strict=True))
        text = (
            f"scf.forall ({thread}) in ({threads}) shared_outs({outs}) -> ({types_of(shared)}) {{\n"
        )
        text += indented([*lines, *body.first.lines, "scf.forall.in_parallel {", *inserts, "}"])
        results = [self.result(s.type, n, s.dynamic) for s, n in zip(shared, numbers, strict=True)]
        self.finish(results, text + "}")

    def op_call(self):
        """A private function, called on some tensors and perhaps again on its own results."""
        values = self.carried()
        name, parameters = "@" + self.fresh("f")[1:], self.parameters(values)
        body = self.region()
        run = first = body.run(parameters)
        every, returned = parameters + first.captured, types_of(parameters)
        self.symbols[name] = (
            f"func.func private {name}({listed(f'{p.name}: {p.mlir}' for p in every)})"
            f" -> ({returned}) {{\n{indented([*first.lines, f'return {typed(first.yields)}'])}}}"
        )

        def call(operands):
            names = listed(v.name for v in operands + first.captured)
            return f"func.call {name}({names}) : ({types_of(every)}) -> ({returned})"

        if self.chance(0.5):
            between = self.results_like(first.yields)
            self.lines.append(f"{listed(v.name for v in between)} = {call(values)}")
            values, run = between, body.run(self.holding(parameters, between))
        self.finish(self.results_like(run.yields), call(values), first.has_state)

    def declare(self, shape, type, is_mutable):
        name, val = "@" + self.fresh("g")[1:], np.asarray(self.numbers(shape, type))
        require(0 < val.size <= 200)
        value = Value(name, type, val, np.zeros(shape), (False,) * len(shape))
        self.symbols[name] = (
            f"ml_program.global private {'mutable ' * is_mutable}{name}"
            f"(dense<{nested(val, type)}> : {value.mlir}) : {value.mlir}"
        )
        return value

    def op_constant_global(self):
        like = self.pick()
        value = self.declare(like.shape, like.type, False)
        text = f"ml_program.global_load_const {value.name} : {value.mlir}"
        self.finish(self.results_like([value]), text)

    def op_load(self):
        value = self.rng.choice(list(self.state.values()))
        text = f"ml_program.global_load {value.name} : {value.mlir}"
        self.finish(self.results_like([value]), text, has_state=True)

    def op_store(self):
        old = self.rng.choice(list(self.state.values()))
        new = self.shaped(old.shape, old.type)
        require(not any(new.dynamic))
        self.state[old.name] = dataclasses.replace(new, name=old.name)
        self.finish([], f"ml_program.global_store {old.name} = {typed([new])}", has_state=True)
