"""A vector of `LANES` float32 values for numba kernels.

Numba vectorises a loop only where it can prove that arrays do not overlap, which rules out an FFT
in place. These few operations say outright what is meant. They are plain LLVM vectors, so they
become AVX-512, AVX2 or NEON as the machine has it.

Inside a kernel, vectors take `+ - * /` with each other and with scalars. Indices count elements of
a C-contiguous array of any shape, and are not checked.
"""

import operator
from collections.abc import Callable
from typing import Any

import numpy as np
from llvmlite import binding, ir  # type: ignore[import-untyped]
from numba import extending
from numba.core import cgutils, config, types
from numpy.typing import NDArray

WIDEST = 16
"""Sizes that shape a result are multiples of this, so that machines differ only in rounding."""


def _targets_avx512() -> bool:
    """By what numba compiles for, which is also what it files its cache under."""
    if (stated := config.CPU_FEATURES) is not None:  # type: ignore[attr-defined]
        return "+avx512f" in stated
    return bool(binding.get_host_cpu_features().get("avx512f"))


# Vectors of two registers each would not leave enough for one butterfly of the FFT.
LANES = WIDEST if _targets_avx512() else 8

_LARGEST = 1e8  # a sum of fourth powers of this still fits a float32
_VECTOR = ir.VectorType(ir.FloatType(), LANES)
_FLAGS = ("contract",)  # multiplies and adds may fuse; nothing is reordered


def aligned_zeros(*shape: int) -> NDArray[np.float32]:
    """An array that starts on a cache line, so that no vector straddles two."""
    size = int(np.prod(shape))
    spare = np.zeros(size + WIDEST, np.float32)
    start = -spare.ctypes.data // spare.itemsize % WIDEST
    return spare[start : start + size].reshape(shape)


class _Lanes(types.Type):
    pass


_lanes = _Lanes("Lanes")


@extending.register_model(_Lanes)
class _Model(extending.models.PrimitiveModel):
    def __init__(self, manager: Any, numba_type: Any) -> None:
        super().__init__(manager, numba_type, _VECTOR)  # type: ignore[no-untyped-call]


def _operation(result: Any) -> Callable[[Callable[..., Any]], Callable[..., Any]]:
    """Makes `emit(builder, *arguments)` callable from kernels.

    It gets arrays as `_Array`, integers as they are, and floats and vectors as vectors.
    """

    def define(emit: Callable[..., Any]) -> Any:
        def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
            def lower(kind: Any, value: Any) -> Any:
                if isinstance(kind, types.Array):
                    return _Array(builder, kind, context.make_array(kind)(context, builder, value))
                if isinstance(kind, types.Integer):
                    return context.cast(builder, value, kind, types.intp)
                if isinstance(kind, types.Float):
                    single = context.cast(builder, value, kind, types.float32)
                    first = builder.insert_element(_VECTOR(None), single, ir.IntType(32)(0))
                    return _shuffle(builder, first, first, [0] * LANES)
                return value

            unpacked = cgutils.unpack_tuple(builder, values[0])
            return emit(builder, *map(lower, signature.args[0], unpacked))

        def typer(_context: Any, *arguments: Any) -> Any:
            return result(types.StarArgTuple.from_types(arguments)), generate

        typer.__name__, typer.__doc__ = emit.__name__, emit.__doc__
        return extending.intrinsic(typer)

    return define


class _Array:
    def __init__(self, builder: Any, kind: Any, array: Any) -> None:
        if kind.layout != "C":
            raise TypeError("vectors need a C-contiguous array")
        self._builder, self.dtype, self._data = builder, kind.dtype, array.data

    def load(self, index: Any) -> Any:
        vector = self._builder.load(self._pointer(index), align=1)
        if self.dtype == types.float32:
            return vector
        convert = self._builder.sitofp if self.dtype.signed else self._builder.uitofp
        return convert(vector, _VECTOR)

    def store(self, index: Any, vector: Any) -> None:
        self._builder.store(vector, self._pointer(index), align=1)

    def _pointer(self, index: Any) -> Any:
        vector = ir.VectorType(self._data.type.pointee, LANES)
        return self._builder.bitcast(self._builder.gep(self._data, [index]), vector.as_pointer())


def _shuffle(builder: Any, a: Any, b: Any, order: list[int]) -> Any:
    return builder.shuffle_vector(a, b, ir.VectorType(ir.IntType(32), LANES)(order))


def _call(builder: Any, name: str, *vectors: Any) -> Any:
    kind = ir.FunctionType(_VECTOR, [_VECTOR] * len(vectors))
    function = cgutils.get_or_insert_function(builder.module, kind, f"llvm.{name}.v{LANES}f32")
    return builder.call(function, vectors)


@_operation(_lanes)
def splat(_builder: Any, value: Any) -> Any:
    """A float in every lane."""
    return value


@_operation(_lanes)
def load(_builder: Any, array: _Array, index: Any) -> Any:
    return array.load(index)


@_operation(types.void)
def store(_builder: Any, array: _Array, index: Any, vector: Any) -> None:
    array.store(index, vector)


@_operation(_lanes)
def magnitude(builder: Any, vector: Any) -> Any:
    return _call(builder, "fabs", vector)


@_operation(_lanes)
def copysign(builder: Any, vector: Any, sign: Any) -> Any:
    return _call(builder, "copysign", vector, sign)


@_operation(types.float32)
def total(builder: Any, vector: Any) -> Any:
    """The sum of the lanes."""
    for level in reversed(range(LANES.bit_length() - 1)):
        across = [lane ^ (1 << level) for lane in range(LANES)]
        vector = builder.fadd(vector, _shuffle(builder, vector, vector, across))
    return builder.extract_element(vector, ir.IntType(32)(0))


def _zips() -> list[list[int]]:
    """Interleaves the lower halves, and the upper, of each group of four lanes."""
    return [
        [n - n % 4 + n % 4 // 2 + half + n % 2 * LANES for n in range(LANES)] for half in (0, 2)
    ]


def _swaps(width: int) -> list[list[int]]:
    """Exchanges the odd groups of so many lanes in one vector with the even ones in the other."""
    lower = [n - width + LANES if n & width else n for n in range(LANES)]
    return [lower, [lane + width for lane in lower]]


# Squares of four are turned where they lie, and then change places. Each shuffle is then one
# instruction, which one that interleaves across 128 bits is not.
_TRANSPOSITION = [(2, _zips()), (1, _zips()), *((w, _swaps(w)) for w in (4, 8) if w < LANES)]


@_operation(types.void)
def transpose(
    builder: Any, source: _Array, at: Any, step: Any, target: _Array, to: Any, stride: Any
) -> None:
    """Copies a square, turned: target[to + j * stride + i] = source[at + i * step + j].

    Integers become floats. NaN, infinity and absurdly large floats become zero.
    """

    def row(start: Any, pitch: Any, n: int) -> Any:
        return builder.add(start, builder.mul(pitch, pitch.type(n)))

    rows = [source.load(row(at, step, n)) for n in range(LANES)]
    if source.dtype == types.float32:
        limit = _VECTOR([_LARGEST] * LANES)
        sane = [builder.fcmp_ordered("<", _call(builder, "fabs", r), limit) for r in rows]
        rows = [builder.select(ok, r, _VECTOR(None)) for ok, r in zip(sane, rows, strict=True)]
    for distance, orders in _TRANSPOSITION:
        for n in (n for n in range(LANES) if not n & distance):
            pair = rows[n], rows[n + distance]
            rows[n], rows[n + distance] = (_shuffle(builder, *pair, order) for order in orders)
    for n, vector in enumerate(rows):
        target.store(row(to, stride, n), vector)


def _define_arithmetic(instruction: str, *operators: Any) -> None:
    apply = _operation(_lanes)(
        lambda builder, a, b: getattr(builder, instruction)(a, b, "", _FLAGS)
    )

    def choose(a: Any, b: Any) -> Any:
        if _lanes in (a, b) and all(isinstance(x, _Lanes | types.Float) for x in (a, b)):
            return lambda a, b: apply(a, b)
        return None

    for each in operators:
        extending.overload(each, strict=False)(choose)


_define_arithmetic("fadd", operator.add, operator.iadd)
_define_arithmetic("fsub", operator.sub, operator.isub)
_define_arithmetic("fmul", operator.mul, operator.imul)
_define_arithmetic("fdiv", operator.truediv)
