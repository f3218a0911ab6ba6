"""A kernel whose loop passes rows through workgroup buffers that take turns.

It is free of races as written. Each thread reads what its neighbour has copied.
"""

THREADS = 4


def staged_loop(rng):
    trips, turns, width = rng.randint(1, 6), rng.randint(1, 4), rng.choice([1, 2, 4])
    length, vector = THREADS * width, f"vector<{width}xi32>"
    rows = f"memref<{trips}x{length}xi32>"
    tile = f"memref<{turns}x{length}xi32, #gpu.address_space<workgroup>>"
    # With one buffer, the next copy needs a barrier of its own.
    guard = rng.choice(["before", "after"] + ["none"] * 2 * (turns > 1))
    copy = "\n".join(
        f"""%v{name} = vector.load %{name}[%i, %mine] : {rows}, {vector}
        vector.store %v{name}, %{name}.tile[%turn, %mine] : {tile}, {vector}"""
        for name in "ab"
    )
    update = rng.choice(["", "", f"vector.store %sum, %b[%c0, %mine] : {rows}, {vector}"])
    return f"""memref.global "private" @a : {tile} {{alignment = 16}}
    memref.global "private" @b : {tile} {{alignment = 16}}
    func.func @f(%a: {rows}, %b: {rows}, %out: {rows}) {{
      %one = arith.constant 1 : index
      %threads = arith.constant {THREADS} : index
      gpu.launch blocks(%bx, %by, %bz) in (%gx = %one, %gy = %one, %gz = %one)
                 threads(%tx, %ty, %tz) in (%sx = %threads, %sy = %one, %sz = %one) {{
        %c0 = arith.constant 0 : index
        %c1 = arith.constant 1 : index
        %trips = arith.constant {trips} : index
        %a.tile = memref.get_global @a : {tile}
        %b.tile = memref.get_global @b : {tile}
        %mine = affine.apply affine_map<(t) -> (t * {width})>(%tx)
        %theirs = affine.apply affine_map<(t) -> ((t + 1) mod {THREADS} * {width})>(%tx)
        scf.for %i = %c0 to %trips step %c1 {{
          %turn = affine.apply affine_map<(i) -> (i mod {turns})>(%i)
          {"gpu.barrier" * (guard == "before")}
          {copy}
          gpu.barrier
          %x = vector.load %a.tile[%turn, %theirs] : {tile}, {vector}
          %y = vector.load %b.tile[%turn, %theirs] : {tile}, {vector}
          %sum = arith.subi %x, %y : {vector}
          vector.store %sum, %out[%i, %mine] : {rows}, {vector}
          {update}
          {"gpu.barrier" * (guard == "after")}
        }}
        gpu.terminator
      }}
      return
    }}
    """
