"""The simulator on PTX that is written by hand: rare instructions, and Hopper's mistakes."""

import ctypes
import itertools
import unittest
from fractions import Fraction

import numpy as np
from numpy.testing import assert_array_equal
from simulated_driver import DRIVER, SimulatorError, check, download, load, upload

WORD = 2**32


def kernel(body, header="", chip="sm_90a"):
    """`%t` is the thread, `%in` and `%out` are its 16 bytes of two buffers, and `%s` is shared."""
    return f""".version 8.0
    .target {chip}
    .extern .shared .align 1024 .b8 s[];
    .entry f(.param .u64 in, .param .u64 out, .param .align 64 .b8 map[128]) {header} {{
      .reg .b32 %t, %s, %a, %b, %c, %d, %r<8>;
      .reg .b64 %in, %out, %map, %w;
      .reg .b16 %h<4>;
      .reg .pred %p, %first;
      mov.u32 %t, %tid.x; mov.u32 %s, s; cvta.param.u64 %map, map; setp.eq.u32 %first, %t, 0;
      ld.param.u64 %in, [in]; mad.wide.u32 %in, %t, 16, %in;
      ld.param.u64 %out, [out]; mad.wide.u32 %out, %t, 16, %out;
      {body}
    }}"""


def tensor_map(address, extents, box, swizzle=0):
    """Of a dense matrix of 16-bit elements."""
    room = ctypes.create_string_buffer(192)
    made = (ctypes.c_char * 128).from_buffer(room, -ctypes.addressof(room) % 64)
    wide, narrow = ctypes.c_uint64 * 2, ctypes.c_uint32 * 2
    sizes = wide(*extents), wide(2 * extents[0]), narrow(*box), narrow(1, 1)
    check(DRIVER.cuTensorMapEncodeTiled(made, 1, 2, address, *sizes, 0, swizzle, 0, 0))
    return made


def simulate(body, words=None, threads=128, blocks=1, box=(8, 8), swizzle=0, **options):
    """Four words for each thread. The tensor map is of the input, in rows of 128 bytes."""
    words = np.zeros((threads, 4), "u4") if words is None else words
    source, target = upload(words), upload(words)
    with load(kernel(body, **options), "f") as launch:
        view = tensor_map(source, (64, words.nbytes // 128), box, swizzle)
        launch((blocks, 1, 1), (len(words), 1, 1), 8192, source, target, view)
    return download(target, words)


def signed(x, bits=32):
    return (x + 2 ** (bits - 1)) % 2**bits - 2 ** (bits - 1)


def field(x, first, count):
    return x >> first % 256 & (2 ** (count % 256) - 1)


class Arithmetic(unittest.TestCase):
    def check(self, cases, values):
        """Each instruction makes %d of %a, %b and %c, which take all triples of the values."""
        triples = list(itertools.product(values, repeat=3))
        words = np.array([(*triple, 0) for triple in triples], "u4")
        for text, function in cases.items():
            with self.subTest(text):
                body = f"ld.global.v4.b32 {{%a, %b, %c, %d}}, [%in]; {text}; st.b32 [%out], %d;"
                expected = [function(*triple) % WORD for triple in triples]
                assert_array_equal(simulate(body, words)[:, 0], expected)

    def test_integers(self):
        def permute(a, b, c):
            picks = [
                (signed(field(b << 32 | a, 8 * (c >> i & 7), 8), 8), c >> i & 8)
                for i in range(0, 16, 4)
            ]
            return sum((x >> 7 if sign else x) % 256 << 8 * i for i, (x, sign) in enumerate(picks))

        def insert(a, b, c):
            mask = (2 ** (c % 256) - 1) << 4
            return a << 4 & mask | b & ~mask

        cases = {
            "shl.b32 %d, %a, %b": lambda a, b, c: a << min(b, 32),
            "shr.s32 %d, %a, %b": lambda a, b, c: signed(a) >> min(b, 32),
            "shf.l.wrap.b32 %d, %a, %b, %c": lambda a, b, c: (b << 32 | a) << c % 32 >> 32,
            "shf.r.clamp.b32 %d, %a, %b, %c": lambda a, b, c: (b << 32 | a) >> min(c, 32),
            "bfe.u32 %d, %a, %b, %c": field,
            "bfe.s32 %d, %a, %b, %c": lambda a, b, c: (
                c % 256 and signed(field(signed(a), b, c), c % 256)
            ),
            "bfi.b32 %d, %a, %b, 4, %c": insert,
            "bmsk.clamp.b32 %d, %a, %b": lambda a, b, c: 2 ** min(b, 32) - 1 << min(a, 32),
            "szext.wrap.s32 %d, %a, %b": lambda a, b, c: b % 32 and signed(a, b % 32),
            "bfind.s32 %d, %a": lambda a, b, c: max(signed(a), ~signed(a)).bit_length() - 1,
            "prmt.b32 %d, %a, %b, %c": permute,
            "prmt.b32.f4e %d, %a, %b, %c": lambda a, b, c: (b << 32 | a) >> c % 4 * 8,
            "lop3.b32 %d, %a, %b, %c, 0xca": lambda a, b, c: a & b | ~a & c,
            "mad.hi.s32 %d, %a, %b, %c": lambda a, b, c: (signed(a) * signed(b) >> 32) + c,
            "mul24.hi.u32 %d, %a, %b": lambda a, b, c: a % 2**24 * (b % 2**24) >> 16,
            "sad.s32 %d, %a, %b, %c": lambda a, b, c: abs(signed(a) - signed(b)) + c,
            "div.s32 %d, %a, %b": lambda a, b, c: int(Fraction(signed(a), signed(b))) if b else -1,
            "sub.cc.u32 %d, %a, %b; subc.u32 %d, %c, 0": lambda a, b, c: c - (a < b),
            "cvt.sat.s8.s32 %d, %a": lambda a, b, c: min(max(signed(a), -128), 127),
            "dp4a.s32.u32 %d, %a, %b, %c": lambda a, b, c: (
                c + sum(signed(a >> i, 8) * field(b, i, 8) for i in range(0, 32, 8))
            ),
            "max.s16x2 %d, %a, %b": lambda a, b, c: sum(
                max(signed(a >> i, 16), signed(b >> i, 16)) % 2**16 << i for i in (0, 16)
            ),
        }
        self.check(cases, [0, 1, 5, 31, 32, 0x1234ABCD, 2**31, WORD - 1])

    def test_a_narrow_fma_rounds_once(self):
        # The product is halfway between two bf16, and the least addend decides.
        x, y, tiny = 0x3F88, 0x3F88, 0x0080
        words = np.array([[x, y, tiny, 0], [x, y, tiny | 0x8000, 0]] * 4, "u4")
        body = """ld.global.v4.b32 {%a, %b, %c, %d}, [%in];
        fma.rn.bf16x2 %d, %a, %b, %c; st.b32 [%out], %d;"""
        assert_array_equal(simulate(body, words)[:2, 0], [0x3F91, 0x3F90])

    def test_a_load_may_be_rounded_up_past_the_end(self):
        # LLVM loads five f16 as eight. The sixth is then poison, and the rest are never read.
        body = "ld.global.v4.b32 {%a, %b, %c, %d}, [%in]; st.b32 [%out], %c;"
        source, target, unused = upload(np.ones(5, "u2")), upload(np.zeros(1, "u4")), bytes(128)
        parameters = source, target, ctypes.create_string_buffer(unused)
        with load(kernel(body), "f") as launch:
            launch((1, 1, 1), (1, 1, 1), 0, *parameters)
        self.assertEqual(download(target, np.zeros(1, "u4")), 0xFFFF0001)
        with (
            load(kernel(body.replace("%c;", "%d;")), "f") as launch,
            self.assertRaisesRegex(SimulatorError, "read out of bounds: 16 bytes at offset 0"),
        ):
            launch((1, 1, 1), (1, 1, 1), 0, *parameters)

    def test_an_approximate_root_is_not_the_exact_one(self):
        x = np.arange(1, 129, dtype="f4").reshape(32, 4)
        body = "ld.f32 %a, [%in]; sqrt.approx.f32 %a, %a; st.f32 [%out], %a;"
        got, exact = simulate(body, x.view("u4")).view("f4")[:, 0], np.sqrt(x[:, 0])
        np.testing.assert_array_max_ulp(got, exact, 1)
        self.assertFalse(np.array_equal(got, exact))

    def test_tensor_cores_truncate_each_term(self):
        # Beside 1, an A100 drops each of 16 products of 2^-25, and an H100 keeps it.
        words = np.tile(np.array([0x08000800, 0x0C000C00, 0, 0], "u4"), (32, 1))
        body = """ld.global.v2.b32 {%a, %b}, [%in];
        mma.sync.aligned.m16n8k16.row.col.f32.f16.f16.f32 {%r0, %r1, %r2, %r3}, {%a, %a, %a, %a},
            {%b, %b}, {0f3F800000, 0f7F800000, 0f00000000, 0fBF800000};
        st.global.v4.b32 [%out], {%r0, %r1, %r2, %r3};"""
        for chip, kept in (("sm_80", 0), ("sm_90", 2.0**-21)):
            got = simulate(body, words, chip=chip).view("f4")[0]
            assert_array_equal(got, [1 + kept, np.inf, 2.0**-21, kept - 1])


INIT = "@%first mbarrier.init.shared.b64 [%s+4096], 1; bar.sync 0;"
WAIT = "AGAIN: mbarrier.try_wait.parity.shared.b64 %p, [%s+4096], 0; @!%p bra AGAIN;"
EXPECT = "@%first mbarrier.arrive.expect_tx.shared.b64 _, [%s+4096], {};".format
LOAD = """@%first cp.async.bulk.tensor.2d.shared::cluster.global.mbarrier::complete_tx::bytes
    [%s+{}], [%map, {{{}}}], [%s+4096];""".format
STORE = "@%first cp.async.bulk.global.shared::cta.bulk_group [%out], [%s], 16;"
COMMIT = "cp.async.bulk.commit_group; cp.async.bulk.wait_group 0;"
WGMMA = """wgmma.mma_async.sync.aligned.m64n8k16.f32.f16.f16 {%r0, %r1, %r2, %r3},
    %w, %w, 0, 1, 1, 0, 0;"""
FENCE = "mov.b64 %w, 0; wgmma.fence.sync.aligned;"
FINISH = "wgmma.commit_group.sync.aligned; wgmma.wait_group.sync.aligned 0;"


class Hopper(unittest.TestCase):
    def test_a_box_is_swizzled_and_filled_with_zeros(self):
        words = np.arange(1, 257, dtype="u4").reshape(64, 4)
        read = """mad.lo.u32 %a, %t, 16, %s; ld.shared.v4.b32 {%r0, %r1, %r2, %r3}, [%a];
        st.global.v4.b32 [%out], {%r0, %r1, %r2, %r3};"""
        body = INIT + EXPECT(1024) + LOAD(0, "8, -1") + WAIT + read
        got = simulate(body, words, box=(64, 8), swizzle=3).reshape(8, 8, 4)
        expected = np.pad(words.reshape(8, 8, 4), ((1, 0), (0, 1), (0, 0)))[:8, 1:]
        line, chunk = np.indices((8, 8))
        assert_array_equal(got[line, chunk ^ line], expected)

    def test_mistakes(self):
        remote = "mov.u32 %a, %cluster_ctarank; setp.eq.u32 %p, %a, 0; @%p ret;"
        for body, message in {
            INIT + EXPECT(256) + LOAD(0, "0, 0") + WAIT: (
                r"deadlock.*\n  block \(0, 0, 0\), thread \(0, 0, 0\) and 127 more: the mbarrier.* "
                "waits for phase 0 of the mbarrier at offset 4096, which lacks 0 arrivals and 128"
            ),
            WAIT: "the mbarrier at offset 4096 of block .* is not initialized",
            "mbarrier.init.shared.b64 [%s], 0;": "expected 1 to 1048575 arrivals",
            "mbarrier.init.b64 [%out], 1;": "expected an mbarrier in shared memory",
            INIT + EXPECT(16) * 2: "gets more than the 1 arrivals",
            INIT + LOAD(16, "0, 0"): "misaligned write: 128 bytes at offset 16",
            INIT + LOAD(0, "1, 0"): "starts at a multiple of 16 bytes in its row, got 2",
            INIT + LOAD(0, "0, 0"): "exits before this cp.async.bulk.tensor has landed",
            INIT + LOAD(0, "0").replace("2d", "1d"): "expected a tensor map of rank 1",
            INIT + LOAD(0, "0, 0").replace("%map", "%in"): "expected the address of a tensor map",
            STORE: "the block exits before a wait",
            STORE.replace("16;", "8;"): "expected a multiple of 16 bytes",
            "st.shared.b32 [%s], 1;" + STORE + COMMIT: "with no fence.proxy.async between",
            STORE + "st.shared.b32 [%s], 1;" + COMMIT: "is overwritten before the wait",
            "mov.b64 %w, 0;" + WGMMA: "expected a wgmma.fence",
            FENCE + "add.f32 %r0, %a, %a;" + WGMMA: "expected a wgmma.fence",
            FENCE + WGMMA + "mov.b32 %a, %r1; st.b32 [%out], %a;": "st.b32 reads the sum",
            FENCE + WGMMA + "st.shared.b32 [%s], 1; fence.proxy.async;" + FINISH: "overwritten",
            FENCE + "cvt.u64.u32 %w, %t;" + WGMMA: "give this wgmma different operands",
            FENCE + f"mov.b64 %w, {1 << 49};" + WGMMA: "lacks a base offset",
            "bar.sync 1, 160;": "waits for 32 more threads at barrier 1",
            "bar.sync 16;": "expected a barrier from 0 to 15",
            "bar.sync 1, 48;": "expected a positive multiple of 32 threads",
            "bar.arrive 1, 64; bar.sync 1, 128;": "is for 128 threads here, and for 64 on line",
            "barrier.cluster.arrive; barrier.cluster.arrive;": "twice, with no wait between",
            "setmaxnreg.inc.sync.aligned.u32 72;": "waits for 8 more registers",
            "setmaxnreg.dec.sync.aligned.u32 72;": "finds the thread with 64",
            remote + "mapa.shared::cluster.u32 %a, %s, 0; st.shared::cluster.b32 [%a], 1;": (
                r"reaches the shared memory of block \(0, 0, 0\), which has exited"
            ),
            "mapa.shared::cluster.u32 %a, %s, 2; st.shared::cluster.b32 [%a], 1;": (
                "is not in the shared memory of this cluster"
            ),
            "ld.global.b32 %a, [0];": "at the address 0x0, which is near no buffer",
            "wmma.load.a.sync %a;": "line 12 of the PTX: .* lacks the instruction 'wmma.load",
            "add.u32 %a, %a %a;": "line 12 of the PTX: the simulator expected ';', got '%a'",
        }.items():
            with self.subTest(message), self.assertRaisesRegex(SimulatorError, message):
                simulate(body, blocks=2, header=".maxnreg 64 .reqnctapercluster 2")

    def test_launches_that_a_gpu_refuses(self):
        for options, message in (
            ({"header": ".reqnctapercluster 2"}, "expected a grid of whole clusters"),
            ({"header": ".reqntid 64"}, r"expected a block of \(64, 1, 1\)"),
            ({"header": ".maxntid 64"}, "expected 1 to 64 threads in a block"),
            ({"box": (4, 8)}, "rows have a multiple of 16 bytes"),
            ({"box": (8, 257)}, "a box of sizes from 1 to 256"),
            ({"box": (128, 8), "swizzle": 3}, "as many bytes as the swizzle"),
        ):
            with self.subTest(message), self.assertRaisesRegex(SimulatorError, message):
                simulate("", **options)


if __name__ == "__main__":
    unittest.main()
