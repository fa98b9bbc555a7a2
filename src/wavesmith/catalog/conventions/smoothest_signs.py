"""The signs with which vectors at scattered points vary most smoothly, where that beats the given ones.

Each vector is predicted from its neighbours by kriging. The roughness is the sum of the squared errors, each
as a share of the vectors' size there. A prediction follows a smooth passage through zero, which a mere
comparison of two neighbours would take for a change of sign.
"""

from dataclasses import dataclass

import numpy as np

from wavesmith._util.arrays import BoolArray, ComplexArray, IndexArray, RealArray
from wavesmith.waveform.modes import power

_NEIGHBOURS = 10
_NOISE = 1e-3  # the kernel's nugget

_ALIKE, _NO_DIP = 0.7, 0.55  # a correlation, and a ratio of sizes
# Changed signs are taken where the errors around them fall by this factor, to this mean and this maximum.
# Among a dozen points, chance alone can give a factor of 20.
_CLEARLY_SMOOTHER, _SMOOTH, _ROUGH = 40.0, 0.1, 0.25
_CLEAR_GAIN = 1.5  # in the roughness
# Otherwise, the given signs are still wrong if the errors of this many points, and this fraction of all, can
# fall by this factor. Among fringes, three points in thirty can by chance.
_WITNESSES, _WITNESS_FRACTION, _FAR_SMOOTHER = 4, 0.15, 20.0
_UNEXPLAINED, _OPPOSED = 0.05, 0.2  # an error, and a correlation that is weighed by size
_SMOOTHER = 1.15  # a factor in the errors: other signs that gain it prove nothing, but leave a doubt


def smoothest_signs(
    points: RealArray, vectors: ComplexArray, own: IndexArray, may_drift: bool
) -> tuple[IndexArray, BoolArray] | None:
    """+1 or -1 for each row of `vectors`, and whether it is in doubt. `own` fixes some, and is 0 elsewhere.

    None means that the given signs are wrong somewhere, and the points too far apart to mend them all.
    With `may_drift`, `own` gives way where the vectors pass smoothly from one of its signs to the other.
    """
    order, parents = _outwards(points, own)
    signs = own.copy() if own.any() else np.ones_like(own)
    aligned, is_opposed = signs.copy(), np.vecdot(vectors, vectors[parents]).real < 0
    for point in order:
        signs[point] = signs[parents[point]]
        aligned[point] = aligned[parents[point]] * (-1 if is_opposed[point] else 1)
    is_mixed, free = own.min() < 0 < own.max(), own == 0
    if not (is_mixed or may_drift or is_opposed.any()):
        return signs, np.zeros_like(free)

    errors = _Errors.of(points, vectors)
    starts = (aligned, _grown(points, vectors, signs, order))
    smoothest = min((errors.lowered(start, free, 0.0) for start in starts), key=errors.roughness)
    rivals = [smoothest]
    if may_drift:
        loose = smoothest_signs(points, vectors, 0 * own, False)
        margin = 1e-9 if is_mixed else _ROUGH  # signs that agree with one another yield less readily
        if loose is not None and errors.roughness(loose[0]) < errors.roughness(smoothest) - margin:
            return loose
        unbound = _grown(points, vectors, np.ones_like(own), _outwards(points, 0 * own)[0])
        rivals.append(errors.lowered(unbound, np.ones_like(free), 0.0))
    # The given signs yield only to clear evidence: of single points, then of whole regions.
    singly = errors.lowered(signs, free, _CLEAR_GAIN)
    best = singly if errors.clearly_favour(singly, signs) else signs
    if is_mixed or errors.clearly_favour(smoothest, best):
        best = smoothest
    elif errors.roughness(smoothest) < errors.roughness(best):
        changes = (smoothest * signs, smoothest * best)
        if any(_is_steady_across(vectors, errors.members, each, order, parents) for each in changes):
            best = smoothest
    has_opposites = _has_opposites(vectors * best[:, None])
    witnesses = errors(best) > np.maximum(_FAR_SMOOTHER * errors(smoothest), _SMOOTH)
    if has_opposites and witnesses.sum() >= max(_WITNESSES, _WITNESS_FRACTION * len(points)):
        return None
    doubted = (errors(best) > _UNEXPLAINED) & has_opposites
    # A faint run, or one beyond a gap, has no opposite. Its sign is doubted if the other would be smoother.
    for rival in (*rivals, errors.lowered(best, free, 0.0)):
        doubted |= errors.disputed(best, rival)
    doubted &= free
    return best if own.any() or best.sum() >= 0 else -best, doubted  # the majority keeps its sign


def _has_opposites(vectors: ComplexArray) -> bool:
    """Whether two long vectors point against each other. Near a null, short ones do so in any case."""
    powers, few = power(vectors), slice(None, None, 1 + len(vectors) // 300)
    weaker, stronger = np.minimum.outer(powers, powers[few]), np.maximum.outer(powers, powers[few])
    weights = np.minimum(weaker / (np.quantile(powers, 0.75) or 1.0), 1.0)
    return bool(((vectors.conj() @ vectors[few].T).real * weights < -_OPPOSED * stronger).any())


@dataclass(frozen=True)
class _Errors:
    """The squared error at each point, which is a quadratic form in the signs of it and its neighbours."""

    members: IndexArray  # (point, member), with the point itself first
    forms: RealArray  # (point, member, member)

    @classmethod
    def of(cls, points: RealArray, vectors: ComplexArray) -> _Errors:
        everyone, members, forms = np.arange(len(points)), [], []
        for point in everyone:
            near, weights = _kriging(points, point, np.delete(everyone, point))
            local, factors = vectors[[point, *near]], np.append(1, -weights)
            products = np.outer(factors, factors) * (local.conj() @ local.T).real
            members.append([point, *near])
            forms.append(products / (products.trace() or 1.0))
        return cls(np.array(members), np.array(forms))

    def __call__(self, signs: IndexArray) -> RealArray:
        local = signs[self.members]
        return np.einsum("pi,pij,pj->p", local, self.forms, local)

    def roughness(self, signs: IndexArray) -> float:
        return float(self(signs).sum())

    def around_changes(self, signs: IndexArray, others: IndexArray) -> BoolArray:
        """Where the two differ in some members of a neighbourhood, and not in all."""
        changed = signs * others
        return (changed[self.members] != changed[:, None]).any(axis=1)

    def disputed(self, signs: IndexArray, rival: IndexArray) -> BoolArray:
        """The points around which `rival` differs, if it is the smoother there."""
        around = self.around_changes(signs, rival)
        return around & (self(signs)[around].sum() > _SMOOTHER * self(rival)[around].sum())

    def clearly_favour(self, signs: IndexArray, others: IndexArray) -> bool:
        around = self.around_changes(signs, others)
        errors, other_errors = self(signs)[around], self(others)[around]
        is_smooth = errors.sum() < _SMOOTH * len(errors) and errors.max() < _ROUGH
        return bool(is_smooth and other_errors.sum() > _CLEARLY_SMOOTHER * errors.sum())

    def lowered(self, signs: IndexArray, free: BoolArray, least_gain: float) -> IndexArray:
        """After changing one sign at a time, the best first, while the roughness falls by `least_gain`."""
        signs = signs.copy()
        while True:
            local = signs[self.members]
            shared = local * np.einsum("pij,pj->pi", self.forms, local) - np.einsum("pii->pi", self.forms)
            gains = 4 * np.bincount(self.members.ravel(), shared.ravel()) * free
            if not gains.max() > least_gain + 1e-9:
                return signs
            signs[gains.argmax()] *= -1


def _outwards(points: RealArray, own: IndexArray) -> tuple[IndexArray, IndexArray]:
    """The order in which Prim's algorithm reaches the points without a sign, and each one's parent."""
    reached = own != 0 if own.any() else np.arange(len(own)) == 0
    distances, parents = np.full(len(own), np.inf), np.arange(len(own))
    order, newest = [], np.flatnonzero(reached).tolist()
    while not reached.all():
        for point in newest:
            to_point = power(points - points[point])
            closer = ~reached & (to_point < distances)
            distances[closer], parents[closer] = to_point[closer], point
        newest = [int(distances.argmin())]
        reached[newest], distances[newest] = True, np.inf
        order += newest
    return np.array(order), parents


def _grown(points: RealArray, vectors: ComplexArray, signs: IndexArray, order: IndexArray) -> IndexArray:
    """Each point in `order` takes the sign that those before it predict."""
    signs, settled = signs.copy(), np.ones(len(signs), bool)
    settled[order] = False
    for point in order:
        near, weights = _kriging(points, point, np.flatnonzero(settled))
        signs[point] = -1 if np.vdot((weights * signs[near]) @ vectors[near], vectors[point]).real < 0 else 1
        settled[point] = True
    return signs


def _is_steady_across(
    vectors: ComplexArray, members: IndexArray, changed: IndexArray, order: IndexArray, parents: IndexArray
) -> bool:
    """Whether, wherever `changed` jumps, the vectors on both sides have one shape and no dip in size.

    Then no smooth passage can join them, however wide the gap, across which a prediction says little.
    One point beyond a gap is no evidence.
    """
    if min((changed < 0).sum(), (changed > 0).sum()) < 2:
        return False
    for point in order[changed[order] != changed[parents[order]]]:
        near = vectors[members[[point, parents[point]], : _NEIGHBOURS // 2 + 1].ravel()]
        sizes = np.sqrt(power(near))
        is_alike = np.abs(np.vecdot(vectors[point], near).real) > _ALIKE * sizes[0] * sizes
        if sizes.min() < _NO_DIP * sizes.max() or not is_alike.all():
            return False
    return True


def _kriging(points: RealArray, point: int, others: IndexArray) -> tuple[IndexArray, RealArray]:
    """The nearest of `others`, and their weights under a Matern 5/2 kernel as wide as they are spread."""
    near = others[power(points[others] - points[point]).argsort(kind="stable")[:_NEIGHBOURS]]
    local = points[[point, *near]]
    distances = np.sqrt(power(local[:, None] - local))
    distances *= 2 / (distances[0].max() or 1.0)
    kernel = (1 + distances + distances**2 / 3) * np.exp(-distances)
    return near, np.linalg.solve(kernel[1:, 1:] + _NOISE * np.eye(len(near)), kernel[0, 1:])
