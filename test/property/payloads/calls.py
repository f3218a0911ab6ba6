"""A function @g of three numbers, which a loop calls in several ways."""

from case import Focus
from payloads.allocations import counting_loop
from payloads.program import listed

SIGNATURE = "(i32, i32, i32) -> (i32, i32)"
CALLEES = """func.func private @g(%a: i32, %b: i32, %c: i32) -> (i32, i32) {
  %d = arith.subi %a, %b : i32
  %e = arith.muli %b, %c : i32
  return %d, %e : i32, i32
}
func.func private @difference(%a: i32, %b: i32) -> i32 {
  %d = arith.subi %a, %b : i32
  return %d : i32
}"""


def calling_loop(program):
    rng = program.rng
    program.globals.append(CALLEES)
    values = [program.scalar(3, "i32"), program.scalar(5, "i32"), "%n"]
    lines = [
        *counting_loop(program),
        f"%less = arith.subi %n, {values[0]} {{difference}} : i32",
        "vector.print %less : i32",
    ]
    for index in range(rng.randint(1, 2)):
        call = "func.call @g"
        if program.chance(0.1):
            lines.append(f"%g{index} = func.constant @g : {SIGNATURE}")
            call = f"func.call_indirect %g{index}"
        lines.append(f"%r{index}:2 = {call}({listed(rng.choices(values, k=3))}) : {SIGNATURE}")
        lines += (f"vector.print %r{index}#{result} : i32" for result in range(2))
    program.lines += [*lines, "} {focus}"]
    return Focus()
