"""The int8 matrix product: one tile of it, from the CPU's four-byte dot product. Every CPU gives the exact sums."""

import platform
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from typing import Any

from llvmlite import ir
from numba import config, types
from numba.core import cgutils
from numba.core.codegen import get_host_cpu_features
from numba.extending import intrinsic

from .lanes import FLOAT, HALF, INT8, INT32, address, broadcast, call, fetch_soon, fused, read_floats, vector_at

SPARE_ROWS = 6
"""A tile is computed whole, so every matrix that it reads or writes has this many rows to spare."""


@dataclass(frozen=True)
class InstructionSet:
    name: str
    lanes: int
    """32-bit sums in a register."""
    rows: int
    registers: int
    """A tile's sums fill `rows` times `registers` registers."""
    zero: int
    """Added to each input byte, where the instruction reads inputs as unsigned."""
    dot: Callable[[ir.IRBuilder, ir.Value, ir.Value, ir.Value], ir.Value]
    """Emits: to each sum, add the products of four input bytes and four weight bytes."""

    @property
    def columns(self) -> int:
        return self.lanes * self.registers


def _vnni(builder: ir.IRBuilder, sums: ir.Value, inputs: ir.Value, weights: ir.Value) -> ir.Value:
    operands = (builder.bitcast(operand, sums.type) for operand in (inputs, weights))
    return call(builder, f"llvm.x86.avx512.vpdpbusd.{32 * sums.type.count}", sums.type, sums, *operands)


def _avx2(builder: ir.IRBuilder, sums: ir.Value, inputs: ir.Value, weights: ir.Value) -> ir.Value:
    # With the weights' signs moved to the inputs, two products are at most 2 * 127 * 127 and cannot saturate.
    shorts = ir.VectorType(ir.IntType(16), 16)
    sizes = call(builder, "llvm.abs.v32i8", weights.type, weights, cgutils.false_bit)
    signed = call(builder, "llvm.x86.avx2.psign.b", inputs.type, inputs, weights)
    pairs = call(builder, "llvm.x86.avx2.pmadd.ub.sw", shorts, sizes, signed)
    return builder.add(sums, call(builder, "llvm.x86.avx2.pmadd.wd", sums.type, pairs, ir.Constant(shorts, [1] * 16)))


def _arm(builder: ir.IRBuilder, sums: ir.Value, inputs: ir.Value, weights: ir.Value) -> ir.Value:
    return call(builder, "llvm.aarch64.neon.sdot.v4i32.v16i8", sums.type, sums, weights, inputs)


_BY_FEATURES = (
    ({"+avx512vnni", "+avx512bw"}, InstructionSet("AVX-512 VNNI", 16, 6, 4, 128, _vnni)),
    ({"+avxvnni", "+fma", "+f16c"}, InstructionSet("AVX-VNNI", 8, 6, 2, 128, _vnni)),
    ({"+avx2", "+fma", "+f16c"}, InstructionSet("AVX2", 8, 4, 2, 0, _avx2)),
    ({"+dotprod"}, InstructionSet("Arm dot product", 4, 4, 4, 0, _arm)),
)


@cache
def instruction_set() -> InstructionSet | None:
    """The best that numba compiles for here, if any will do. `NUMBA_CPU_FEATURES` caps it."""
    listed = getattr(config, "CPU_FEATURES", None)
    if listed is None:
        apple = (platform.system(), platform.machine()) == ("Darwin", "arm64")  # LLVM does not list its features
        listed = "+dotprod" if apple else get_host_cpu_features()
    return next((found for needed, found in _BY_FEATURES if needed <= set(listed.split(","))), None)


def present_instruction_set() -> InstructionSet:
    found = instruction_set()
    assert found, "the int8 network is only built where `instruction_set` finds one"
    return found


@intrinsic
def tile_shape(typing: Any) -> Any:
    """A tile's rows and columns, and the byte that stands for a zero input, as constants."""
    cpu, result = present_instruction_set(), types.UniTuple(types.intp, 3)
    return result(), lambda context, builder, *_: context.get_constant_generic(
        builder, result, (cpu.rows, cpu.columns, cpu.zero)
    )


@intrinsic
def multiply_tile(
    typing: Any, inputs: Any, scales: Any, row: Any, depth: Any, weights: Any, start: Any, ahead: Any,
    finish: Any, unit: Any, out: Any, out_row: Any, column: Any, keep: Any,
) -> Any:  # fmt: skip
    """Set the tile at `out[out_row, column]` to `inputs[row:, :depth]` times the panel at `weights[start]`.

    `finish[:, unit:]` holds each column's offset (as int32 bits), scale and bias. With `keep` the tile is added to
    what was there. The weights from `ahead` on are fetched into the cache meanwhile.
    """
    cpu, index = present_instruction_set(), types.intp
    signature = types.void(inputs, scales, index, index, weights, index, index, finish, index, out, index, index, keep)
    rows, registers = range(cpu.rows), range(cpu.registers)

    def generate(context: Any, builder: ir.IRBuilder, _: Any, values: list[ir.Value]) -> None:
        x, x_scales, x_row, x_depth, w, w_start, w_ahead, ends, end_at, y, y_row, y_column, y_keep = values
        number = x_row.type

        def plus(value: ir.Value, more: int) -> ir.Value:
            return builder.add(value, number(more))

        def read(pointer: ir.Value, element: ir.Type, count: int) -> ir.Value:
            return builder.load(vector_at(builder, pointer, element, count), align=1)

        def ending(part: int, register: int, element: ir.Type) -> ir.Value:
            pointer = address(context, builder, finish, ends, number(part), plus(end_at, register * cpu.lanes))
            return read(pointer, element, cpu.lanes)

        sums = [[cgutils.alloca_once_value(builder, ending(0, c, INT32)) for c in registers] for _ in rows]
        with cgutils.for_range_slice(builder, number(0), x_depth, number(4)) as (k, _):
            soon = address(context, builder, weights, w, builder.add(w_ahead, builder.mul(k, number(cpu.lanes))))
            fetch_soon(builder, soon)
            at = builder.add(w_start, builder.mul(k, number(cpu.columns)))
            places = (address(context, builder, weights, w, plus(at, 4 * cpu.lanes * c)) for c in registers)
            panel = [read(place, INT8, 4 * cpu.lanes) for place in places]
            for r in rows:
                four = builder.bitcast(address(context, builder, inputs, x, plus(x_row, r), k), INT32.as_pointer())
                spread = builder.bitcast(broadcast(builder, builder.load(four, align=1), cpu.lanes), panel[0].type)
                for c in registers:
                    builder.store(cpu.dot(builder, builder.load(sums[r][c]), spread, panel[c]), sums[r][c])

        floats = ir.VectorType(FLOAT, cpu.lanes)
        for r in rows:
            scale = broadcast(
                builder, builder.load(address(context, builder, scales, x_scales, plus(x_row, r))), cpu.lanes
            )
            for c in registers:
                place = address(context, builder, out, y, plus(y_row, r), plus(y_column, c * cpu.lanes))
                scaled = builder.fmul(builder.sitofp(builder.load(sums[r][c]), floats), scale)
                result = fused(builder, scaled, ending(1, c, FLOAT), ending(2, c, FLOAT))
                result = builder.select(
                    y_keep, builder.fadd(result, read_floats(builder, out, place, cpu.lanes)), result
                )
                if out.dtype == types.uint16:
                    result = builder.fptrunc(result, ir.VectorType(HALF, cpu.lanes))
                builder.store(result, vector_at(builder, place, result.type.element, cpu.lanes), align=1)

    return signature, generate
