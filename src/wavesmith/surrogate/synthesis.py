"""From coefficients to the samples of all modes, in one compiled pass that writes each result once.

Every mode that rests on a basis is a pair of real sums: Re and Im, or amplitude and phase.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numba import uintp

from wavesmith._util.arrays import ComplexArray, IndexArray, RealArray
from wavesmith._util.compiling import compiled, inner
from wavesmith._util.parallel import own_threads, thread_count, thread_map
from wavesmith.surrogate.translators import Translator
from wavesmith.waveform.modes import Mode, completed_modes, partner, partner_sign
from wavesmith.waveform.phasors import phasor
from wavesmith.waveform.resampling import delay

CONSTANT = -1  # in place of a column: the vector's weight is 1

_PASS = 10  # vectors at a time: their weights stay in registers
_TILE, _ROWS = 256, 8  # so many samples of the basis stay in the first-level cache for so many points
_LINE = 8  # numbers in a line of the cache
_WORTH_THREADS = 1_000_000  # samples
_BATCH = 128  # points; it is fixed, so that rounding does not depend on the number of cores
_ROUNDING = 1e-14  # of a mode's largest basis value

_TERM = np.dtype([("vector", "u8"), ("column", "i8"), ("sign", "f8")])
_STEP = np.dtype(
    [
        *((name, "i8") for name in ("first", "second", "end")),  # the bounds of the two sums' terms
        ("onset", "i8"),  # every vector is zero before this sample
        ("placement", "i8"),
        *((name, "i8") for name in ("own", "partner")),  # places in the output; -1 for none
        *((name, "f8") for name in ("partner_sign", "carrier", "polar")),
    ]
)


@dataclass(frozen=True)
class Sum:
    """Of a mode's vectors from `start` on, each weighted by a column of the coefficients and a sign."""

    start: int
    columns: Sequence[int]
    signs: Sequence[float] = (1.0,)


@dataclass(frozen=True, eq=False)
class Formula:
    vectors: RealArray
    sums: tuple[Sum, Sum]
    polar: bool = False  # the sums are amplitude and phase
    carrier: float = 0.0  # the multiple of the first mode's phase by which this one is turned
    placement: int = -1  # the column that holds a delay in M; the next holds a height


class Synthesiser:
    """Lays the formulas out as flat tables, which one call of the compiled code works through.

    `translator` gives the coefficients that they name by column.
    """

    def __init__(self, translator: Translator, formulas: Mapping[Mode, Formula], step_m: float = 1.0) -> None:
        self._translator, self._fitted, self._step_m = translator, list(formulas), step_m
        vectors = np.vstack([formula.vectors for formula in formulas.values()])
        self._size = vectors.shape[1]
        self._vectors = _aligned(len(vectors) + _PASS, self._size)
        self._vectors[:] = np.pad(vectors, ((0, _PASS), (0, -self._size % _LINE)))

        terms: list[tuple[int, int, float]] = []
        steps, first_vector, everything = [], 0, completed_modes(formulas)
        for mode, formula in formulas.items():
            bounds = [len(terms)]
            for each in formula.sums:
                spare = -len(each.columns) % _PASS
                signs = [*np.broadcast_to(each.signs, len(each.columns)), *[0.0] * spare]
                for index, term in enumerate(zip([*each.columns, *[CONSTANT] * spare], signs, strict=True)):
                    terms.append((first_vector + each.start + index, *term))
                bounds.append(len(terms))
            first_vector += len(formula.vectors)
            heights = np.abs(formula.vectors).max(axis=0)
            onset = np.argmax(heights > _ROUNDING * heights.max()) // _LINE * _LINE
            places = (
                everything.index(mode),
                -1 if partner(mode) in formulas else everything.index(partner(mode)),
            )
            steps.append(
                (
                    *bounds,
                    onset,
                    formula.placement,
                    *places,
                    partner_sign(mode),
                    formula.carrier,
                    formula.polar,
                )
            )
        self._terms, self._complete_steps = np.array(terms, _TERM), np.array(steps, _STEP)
        self._complete_count = len(everything)
        self._fitted_steps = self._complete_steps.copy()
        self._fitted_steps["own"], self._fitted_steps["partner"] = range(len(formulas)), -1

    def __call__(self, points: RealArray) -> dict[Mode, ComplexArray]:
        return dict(zip(self._fitted, self._run(points, self._fitted_steps, len(self._fitted)), strict=True))

    def complete(self, points: RealArray) -> ComplexArray:
        return self._run(points, self._complete_steps, self._complete_count)

    def _run(self, points: RealArray, steps: IndexArray, modes: int) -> ComplexArray:
        out = np.empty((modes, len(points), self._size), complex)
        if out.size < _WORTH_THREADS:
            _synthesise(self._translator(points), self._vectors, self._terms, steps, self._step_m, out, 0)
            return out

        def stretch(starts: IndexArray) -> None:
            for start in starts.tolist():
                coefficients = self._translator(points[start : start + _BATCH])
                _synthesise(coefficients, self._vectors, self._terms, steps, self._step_m, out, start)

        with own_threads():
            # One stretch for each thread: where two meet, both fault in the same pages.
            thread_map(stretch, np.array_split(np.arange(0, len(points), _BATCH), thread_count()))
        return out


@compiled
def _aligned(rows: int, columns: int) -> RealArray:
    """Each row starts on a line of the cache, and may be longer than asked."""
    width = columns + -columns % _LINE
    memory = np.empty(rows * width + _LINE)
    start = -np.intp(memory.ctypes.data // 8) % _LINE
    return memory[start : start + rows * width].reshape(rows, width)


@compiled
def _synthesise(
    coefficients: RealArray,
    vectors: RealArray,
    terms: IndexArray,
    steps: IndexArray,
    step_m: float,
    out: ComplexArray,
    start: int,
) -> None:
    """Fills the points of `out` from `start` on."""
    size = out.shape[2]
    # Three rows for each point: its two sums, and its first mode's phase. Then two for a delayed pair.
    work = _aligned(3 * min(_ROWS, len(coefficients)) + 2, size)
    for top in range(start, start + len(coefficients), _ROWS):
        block = coefficients[top - start : top - start + _ROWS]
        for index, step in enumerate(steps):
            has_second = _add_up(block, vectors, terms, step, work)
            for row in range(len(block)):
                first, second, height = work[3 * row, :size], work[3 * row + 1, :size], 1.0
                if step.placement >= 0:
                    samples, height = block[row, step.placement] / step_m, block[row, step.placement + 1]
                    if samples:
                        first = delay(first, samples, work[-2, :size])
                        second = delay(second, samples, work[-1, :size]) if has_second else second
                if step.polar or step.carrier:
                    _turn(first, second, work[3 * row + 2], index == 0, step)
                second, by_second = (second, height) if has_second else (first, 0.0)
                _write(first, second, height, by_second, out[step.own, top + row])
                if step.partner >= 0:
                    sign = step.partner_sign
                    _write(first, second, sign * height, -sign * by_second, out[step.partner, top + row])


@inner
def _add_up(block: RealArray, vectors: RealArray, terms: IndexArray, step: Any, work: RealArray) -> bool:
    """Both sums for each point of `block`. False where the second is left out, as Im of a real mode."""
    weights, has_second = np.empty((len(block), step.end - step.first)), bool(step.polar or step.carrier)
    for row in range(len(block)):
        for at in range(step.first, step.end):
            weight = terms[at].sign * (1.0 if terms[at].column == CONSTANT else block[row, terms[at].column])
            weights[row, at - step.first] = weight
            has_second |= at >= step.second and weight != 0
    for row in range(len(block)):
        for column in range(step.onset):
            work[3 * row, column] = work[3 * row + 1, column] = 0.0

    held = np.empty(_PASS)
    for left in range(step.onset, work.shape[1], _TILE):
        # Unsigned indices spare the checks for negative ones, which would stop vectorisation.
        low, high = uintp(left), uintp(min(left + _TILE, work.shape[1]))
        for row in range(len(block)):
            for at in range(step.first, step.end if has_second else step.second, _PASS):
                into, vector = uintp(3 * row + (at >= step.second)), terms[at].vector
                fresh = at == step.first or at == step.second
                for k in range(_PASS):
                    held[k] = weights[row, at - step.first + k]
                for column in range(low, high):
                    total = 0.0 if fresh else work[into, column]
                    for k in range(_PASS):
                        total += held[k] * vectors[vector + uintp(k), column]
                    work[into, column] = total
    return has_second


@inner
def _turn(first: RealArray, second: RealArray, leading_phase: RealArray, leads: bool, step: Any) -> None:
    """Leaves Re and Im in `first` and `second`."""
    carrier = step.carrier
    if leads:
        for column in range(len(second)):
            leading_phase[column] = second[column]
    if step.polar:
        for column in range(len(first)):
            turn = phasor(second[column] + (carrier * leading_phase[column] if carrier else 0.0))
            first[column], second[column] = first[column] * turn.real, first[column] * turn.imag
    else:
        for column in range(len(first)):
            value = complex(first[column], second[column]) * phasor(carrier * leading_phase[column])
            first[column], second[column] = value.real, value.imag


@inner
def _write(
    real: RealArray, imaginary: RealArray, by_real: float, by_imaginary: float, out: ComplexArray
) -> None:
    for column in range(len(out)):
        out[column] = complex(by_real * real[column], by_imaginary * imaginary[column])
