"""`Lanes`, sixteen floats as one numba value. LLVM fits it to the CPU's registers, with equal results on each."""

import operator
from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, models, overload, register_model

LANES = 16
HALF, FLOAT, INT32, INT8 = ir.HalfType(), ir.FloatType(), ir.IntType(32), ir.IntType(8)
_FLOATS = ir.VectorType(FLOAT, LANES)

Emitter = Callable[..., ir.Value]


class _LanesType(types.Type):
    pass


_lanes = _LanesType("Lanes")
register_model(_LanesType)(lambda manager, kind: models.PrimitiveModel(manager, kind, _FLOATS))


def call(builder: ir.IRBuilder, name: str, result: ir.Type, *arguments: ir.Value) -> ir.Value:
    """Emit a call of one of LLVM's own functions."""
    kind = ir.FunctionType(result, [argument.type for argument in arguments])
    return builder.call(cgutils.get_or_insert_function(builder.module, kind, name), arguments)


def broadcast(builder: ir.IRBuilder, value: ir.Value, count: int) -> ir.Value:
    vector = builder.insert_element(ir.Constant(ir.VectorType(value.type, count), None), value, INT32(0))
    return builder.shuffle_vector(vector, vector, ir.Constant(ir.VectorType(INT32, count), None))


def fused(builder: ir.IRBuilder, a: ir.Value, b: ir.Value, c: ir.Value) -> ir.Value:
    return call(builder, f"llvm.fma.v{a.type.count}f32", a.type, a, b, c)


def address(context: Any, builder: ir.IRBuilder, kind: Any, array: ir.Value, *index: ir.Value) -> ir.Value:
    """Emit the address of `array[index]`, unchecked."""
    return cgutils.get_item_pointer(context, builder, kind, context.make_array(kind)(context, builder, array), index)


def fetch_soon(builder: ir.IRBuilder, pointer: ir.Value) -> None:
    """Emit a hint to bring that cache line into the core's own cache."""
    byte = builder.bitcast(pointer, INT8.as_pointer())
    call(builder, "llvm.prefetch.p0", ir.VoidType(), byte, INT32(0), INT32(2), INT32(1))


def vector_at(builder: ir.IRBuilder, pointer: ir.Value, element: ir.Type, count: int) -> ir.Value:
    return builder.bitcast(pointer, ir.VectorType(element, count).as_pointer())


def read_floats(builder: ir.IRBuilder, kind: Any, pointer: ir.Value, count: int) -> ir.Value:
    """Emit a load from an array of that `kind`. numba has no half-precision arrays, so uint16 stands for them."""
    if kind.dtype == types.uint16:
        return builder.fpext(
            builder.load(vector_at(builder, pointer, HALF, count), align=2), ir.VectorType(FLOAT, count)
        )
    return builder.load(vector_at(builder, pointer, FLOAT, count), align=4)


def _lanewise(emit: Emitter, *kinds: Any) -> Any:
    """Type an operation on lanes, where a plain number stands for sixteen copies of it."""

    def generate(context: Any, builder: ir.IRBuilder, signature: Any, values: list[ir.Value]) -> ir.Value:
        vectors = [
            value if kind == _lanes else broadcast(builder, context.cast(builder, value, kind, types.float32), LANES)
            for kind, value in zip(signature.args, values, strict=True)
        ]
        return emit(builder, *vectors)

    return _lanes(*kinds), generate


def _binary(emit: Emitter) -> Any:
    return intrinsic(lambda typing, a, b: _lanewise(emit, a, b))


def _as_operator(symbol: Any, emit: Emitter) -> None:
    operation = _binary(emit)

    @overload(symbol, inline="always")
    def typed(a, b):  # type: ignore[no-untyped-def]  # numba wants the two signatures to be identical
        return (lambda a, b: operation(a, b)) if _lanes in (a, b) else None


_as_operator(operator.add, ir.IRBuilder.fadd)
_as_operator(operator.sub, ir.IRBuilder.fsub)
_as_operator(operator.mul, ir.IRBuilder.fmul)
_as_operator(operator.truediv, ir.IRBuilder.fdiv)
maximum = _binary(lambda builder, a, b: builder.select(builder.fcmp_ordered(">", a, b), a, b))
minimum = _binary(lambda builder, a, b: builder.select(builder.fcmp_ordered("<", a, b), a, b))
splat = intrinsic(lambda typing, a: _lanewise(lambda builder, vector: vector, a))
absolute = intrinsic(lambda typing, a: _lanewise(lambda builder, v: call(builder, "llvm.fabs.v16f32", _FLOATS, v), a))
root = intrinsic(lambda typing, a: _lanewise(lambda builder, v: call(builder, "llvm.sqrt.v16f32", _FLOATS, v), a))
multiply_add = intrinsic(lambda typing, a, b, c: _lanewise(fused, a, b, c))


@intrinsic(prefer_literal=True)
def swapped(typing: Any, vector: Any, distance: Any) -> Any:
    """Exchange each lane with the one `distance` away, a constant power of two."""

    def generate(context: Any, builder: ir.IRBuilder, signature: Any, values: list[ir.Value]) -> ir.Value:
        order = [lane ^ distance.literal_value for lane in range(LANES)]
        return builder.shuffle_vector(values[0], values[0], ir.Constant(ir.VectorType(INT32, LANES), order))

    return _lanes(vector, distance), generate


@intrinsic
def first(typing: Any, vector: Any) -> Any:
    return types.float32(vector), lambda context, builder, _, values: builder.extract_element(values[0], INT32(0))


@intrinsic
def load(typing: Any, matrix: Any, row: Any, column: Any) -> Any:
    def generate(context: Any, builder: ir.IRBuilder, signature: Any, values: list[ir.Value]) -> ir.Value:
        return read_floats(builder, matrix, address(context, builder, matrix, *values), LANES)

    return _lanes(matrix, types.intp, types.intp), generate


@intrinsic
def prefetch(typing: Any, matrix: Any, row: Any, column: Any) -> Any:
    def generate(context: Any, builder: ir.IRBuilder, signature: Any, values: list[ir.Value]) -> None:
        fetch_soon(builder, address(context, builder, matrix, *values))

    return types.void(matrix, types.intp, types.intp), generate


@intrinsic
def store(typing: Any, matrix: Any, row: Any, column: Any, vector: Any) -> Any:
    """Write lanes into a matrix of floats, or the lowest byte of each lane's bits into a matrix of bytes."""

    def generate(context: Any, builder: ir.IRBuilder, signature: Any, values: list[ir.Value]) -> None:
        *place, value = values
        if matrix.dtype != types.float32:
            value = builder.trunc(builder.bitcast(value, ir.VectorType(INT32, LANES)), ir.VectorType(INT8, LANES))
        pointer = vector_at(builder, address(context, builder, matrix, *place), value.type.element, LANES)
        builder.store(value, pointer, align=1)

    return types.void(matrix, types.intp, types.intp, vector), generate
