"""The sampler's coordinates for two black holes, in which a posterior is close to a few Gaussians.

The inspiral's phase fixes a nearly straight line in ln(chirp mass) and effective spin, so those two are axes
as they stand. Every other axis is the logit of a quantile of the prior, given the axes before it, which turns
a prior with hard edges into a bell. The axes: the chirp mass, the source's own parameters, and the
inclination. The choice follows Roulet et al., arXiv:2207.03508.
"""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from wavesmith._util.arrays import RealArray
from wavesmith.inference.distributions import Distribution
from wavesmith.inference.priors import Prior
from wavesmith.sampling.mixture import Mixture
from wavesmith.waveform.inspiral import chirp_fraction

_LOGIT_SPAN = 28.0  # of the cube's side; a millionth of the prior lies beyond each end
_SPIN_CELLS = 10


@dataclass(frozen=True, eq=False)
class BinaryCoordinates:
    prior: Prior
    log_chirp_mass: Distribution  # even over the region that is sampled

    @property
    def dimensions(self) -> int:
        return 2 + len(self.prior.parameters)

    def binaries(self, cube: RealArray) -> tuple[dict[str, RealArray], RealArray]:
        """Their parameters, and the log of the prior's density on the cube."""
        prior, names = self.prior, ("total_mass", *self.prior.space.names, "theta_jn")
        levels = 1 / (1 + np.exp(_LOGIT_SPAN * (0.5 - cube)))
        densities = _LOGIT_SPAN * levels * (1 - levels)
        levels[:, self._plain_axes], densities[:, self._plain_axes] = cube[:, self._plain_axes], 1.0
        at = dict(zip(names, levels.T, strict=True))
        binaries = {name: prior.by_name()[name].quantile(at[name]) for name in prior.space.names}
        binaries["theta_jn"] = prior.angle("theta_jn").quantile(at["theta_jn"])
        binaries["phase"] = np.full(len(cube), np.pi / 2)  # at which the orders are made
        with np.errstate(all="ignore"):
            binaries["total_mass"], log_prior = self._masses(at["total_mass"], binaries["mass_ratio"])
            if self._aligned:
                spins, log_density = self._spins(at, binaries["mass_ratio"])
                binaries, log_prior = binaries | spins, log_prior + log_density
        log_prior += np.log(densities.prod(axis=1)) - prior.log_normalisation
        return binaries, np.where(np.isfinite(log_prior), log_prior, -np.inf)

    def features(self, binaries: Mapping[str, RealArray]) -> RealArray:
        """(binary, feature): quantities on which ln L depends smoothly, with no edge at an angle's period."""
        ratios, inclination = binaries["mass_ratio"], binaries["theta_jn"]
        heavier, chirp = ratios / (1 + ratios), chirp_fraction(ratios)
        features = [
            np.log(binaries["total_mass"] * chirp),
            heavier,
            chirp,
            np.cos(inclination),
            np.sin(inclination),
        ]
        along = [binaries.get(f"chi_{body}", 0 * ratios) for body in "12"]
        turns = []
        if "a_1" in binaries:
            spins = [binaries[f"a_{body}"] * np.exp(1j * binaries[f"tilt_{body}"]) for body in "12"]
            along, between = [spin.real for spin in spins], np.exp(1j * binaries["phi_12"])
            # The spins' sum in the plane tilts the orbit, and the observer sees that tilt from one side.
            tilt = np.abs(heavier**2 * spins[0].imag + (1 - heavier) ** 2 * spins[1].imag * between)
            seen = np.exp(1j * binaries["phi_jl"])
            features += [tilt, spins[0].imag, spins[1].imag]
            turns += [between, seen, tilt * seen * np.sin(inclination), tilt * seen * np.cos(inclination)]
        features += [heavier * along[0] + (1 - heavier) * along[1], along[0] - along[1]]
        return np.column_stack([*features, *(part for turn in turns for part in (turn.real, turn.imag))])

    def guide(self, means: RealArray, widths: RealArray, weights: RealArray) -> Mixture:
        """The prior, but for these components in the first axis."""
        scales = np.full((len(means), self.dimensions), 1.6 / _LOGIT_SPAN)
        scales[:, self._plain_axes], scales[:, 0] = 0.14, widths
        centres = np.full(scales.shape, 0.5)
        centres[:, 0] = means
        return Mixture(weights / weights.sum(), centres, scales[:, None] * np.eye(self.dimensions))

    def _masses(self, levels: RealArray, ratios: RealArray) -> tuple[RealArray, RealArray]:
        mass, even, offsets = self.prior.mass, self.log_chirp_mass, np.log(chirp_fraction(ratios))
        lower, upper = (even.cdf(np.log(end) + offsets) for end in mass.span)
        log_chirp = even.quantile(lower + (upper - lower) * levels)
        total = np.clip(np.exp(log_chirp - offsets), mass.lower, mass.upper)
        if mass.fixed:
            return total, np.log(upper > lower)
        return total, mass.log_density(total) + np.log(total * (upper - lower)) - even.log_density(log_chirp)

    def _spins(
        self, at: Mapping[str, RealArray], ratios: RealArray
    ) -> tuple[dict[str, RealArray], RealArray]:
        """The second aligned spin follows its prior given the effective spin, as summed over a few cells."""
        (first, second), precessing = self._aligned, "a_1" in at
        stem, heavier, lighter = "tilt" if precessing else "chi", ratios / (1 + ratios), 1 / (1 + ratios)
        least, most = (
            heavier * first.lower + lighter * second.lower,
            heavier * first.upper + lighter * second.upper,
        )
        effective = least + (most - least) * at[f"{stem}_1"]
        lower, upper = (
            second.cdf((effective - heavier * end) / lighter) for end in (first.upper, first.lower)
        )
        edges = second.quantile(np.linspace(lower, upper, _SPIN_CELLS + 1))
        shares = -np.diff(first.cdf((effective - lighter * edges) / heavier), axis=0) / np.diff(edges, axis=0)
        gathered = np.cumsum(shares := shares / shares.sum(axis=0), axis=0)
        cell = np.minimum((gathered < at[f"{stem}_2"]).sum(axis=0), _SPIN_CELLS - 1), np.arange(len(ratios))
        position = cell[0] + 1 - (gathered[cell] - at[f"{stem}_2"]) / shares[cell]
        chi_2 = second.quantile(lower + (upper - lower) * position / _SPIN_CELLS)
        chi_1 = np.clip((effective - lighter * chi_2) / heavier, first.lower, first.upper)
        stretch = (most - least) / heavier * (upper - lower) / (_SPIN_CELLS * shares[cell])
        spins = {"chi_1": chi_1, "chi_2": chi_2}
        if precessing:  # given its aligned part, the size of an isotropic spin is log-uniform
            spins = {}
            for body, chi, each in zip("12", (chi_1, chi_2), self._aligned, strict=True):
                spins[f"a_{body}"] = each.upper * (np.abs(chi) / each.upper) ** (1 - at[f"a_{body}"])
                spins[f"tilt_{body}"] = np.arccos(np.clip(chi / spins[f"a_{body}"], -1, 1))
        return spins, first.log_density(chi_1) + np.log(stretch)

    @cached_property
    def _aligned(self) -> tuple[Distribution, ...]:
        """The priors of both aligned spins; none where the spins' own quantiles must serve as axes."""
        priors = self.prior.by_name()
        if "chi_1" in priors:
            return (
                () if priors["chi_1"].fixed or priors["chi_2"].fixed else (priors["chi_1"], priors["chi_2"])
            )
        if "a_1" not in priors:
            return ()
        sizes, tilts = ([priors[f"{stem}_{body}"] for body in "12"] for stem in ("a", "tilt"))
        if any((each.shape, each.lower) != ("uniform", 0) for each in sizes) or any(
            (each.shape, each.lower, each.upper) != ("sine", 0, np.pi) for each in tilts
        ):
            return ()
        return tuple(
            Distribution.chosen("a spin", (-each.upper, each.upper, "aligned-spin")) for each in sizes
        )

    @cached_property
    def _plain_axes(self) -> list[int]:
        names = self.prior.space.names
        return [0, 1 + names.index("tilt_1" if "tilt_1" in names else "chi_1")] if self._aligned else [0]
